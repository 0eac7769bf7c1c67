"""Moving through a `Window` with real key presses."""

MAX_PRESSES = 60
BACK = "Shift+Tab"

START_TOUR = """selector => {
    const root = document.querySelector(selector);
    const controls = "button, summary, input, a[href], [role=button], [tabindex='0']";
    // The steps in a row share one stop, and the arrow keys move it.
    const isWanted = (node) => node.checkVisibility() && !node.matches(".sl-chip[tabindex='-1']");
    const unreached = new Set([...root.querySelectorAll(controls)].filter(isWanted));
    window.tour = { root, unreached, unmarked: [] };
}"""
VISIT = """() => {
    const node = document.activeElement;
    if (!tour.root.contains(node)) return false;
    const { outlineStyle, outlineWidth } = getComputedStyle(node);
    const { top, bottom } = node.getBoundingClientRect();
    const isMarked = outlineStyle !== "none" && parseFloat(outlineWidth) >= 1;
    if (!isMarked || bottom < 0 || top > innerHeight) tour.unmarked.push(node);
    tour.unreached.delete(node);
    return true;
}"""
FAULTS = """() => [
    ...[...tour.unreached].map((node) => `Tab never reaches ${node.outerHTML.slice(0, 150)}`),
    ...tour.unmarked.map((node) => `the focus can't be seen on ${node.outerHTML.slice(0, 150)}`),
]"""


def is_focused(window, selector):
    return window.evaluate("selector => document.activeElement.matches(selector)", selector)


def focused_text(window):
    return window.evaluate("() => document.activeElement.textContent")


def tab_to(window, selector, by="Tab"):
    """Press a key until such an element has the focus."""
    for _ in range(MAX_PRESSES):
        if is_focused(window, selector):
            return
        window.press(by)
    raise AssertionError(f"{by} never reaches {selector}")


def press_on(window, selector, key, by="Tab"):
    tab_to(window, selector, by)
    window.press(key)


def tab_through(window, selector):
    """Tab from the first control of a part, which has the focus, until the focus leaves it.

    Returns what is wrong: a control that was passed over, a focus that can't be seen, a trap.
    """
    window.evaluate(START_TOUR, selector)
    for _ in range(MAX_PRESSES):
        if not window.evaluate(VISIT):
            return window.evaluate(FAULTS)
        window.press("Tab")
    return ["Tab never leaves it"]
