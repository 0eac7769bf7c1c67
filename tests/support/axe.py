"""axe-core's check against WCAG 2.1, levels A and AA. No rule of theirs is switched off.

Rules that axe-core itself calls experimental don't run.
"""

from axe_playwright_python.base import AXE_SCRIPT

OPTIONS = {
    "runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"],
    "resultTypes": ["violations"],
    "selectors": False,  # naming each element that passed is slow
}
# Only what is wrong leaves the browser: the whole result is large, and slow to send.
RUN = """async ([include, options]) => {
    const { violations } = await axe.run(include.length ? { include } : document, options);
    return violations.flatMap(({ id, nodes }) =>
        nodes.map((node) => [id, node.html.slice(0, 200), node.failureSummary]));
}"""


def violations(page, *selectors):
    """The rule, element and explanation of each, in those parts of the page or in all of it.

    `page` is Playwright's, or a `Window`.
    """
    if not page.evaluate("() => 'axe' in window"):
        page.evaluate(f"() => {{ {AXE_SCRIPT}\n}}")
    return page.evaluate(RUN, [list(selectors), OPTIONS])
