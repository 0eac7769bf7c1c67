"""How soon the timeline opens and steps in real JupyterLab, on a loop that adds a message a step.

Beside it, in the same session, is a plain ipywidgets slider that has the kernel print the last
messages at each step: the least that one would build without the timeline.
"""

import statistics
import sys
import tempfile
from pathlib import Path

from rich.console import Console
from rich.table import Table

TESTS = Path(__file__).parents[1] / "tests"
sys.path.insert(0, str(TESTS))

from support.browser import find_chromium, launch_chromium, serve_jupyterlab  # noqa: E402

SIZES = (3, 1_000, 3_000)  # the last is past the limit
OPENINGS = 5
MOVES = 40

SETUP = f"""
import sys
sys.path.insert(0, {str(TESTS)!r})
import ipywidgets
from statelab import timeline
from viewer.examples import message_loop

def plain_slider(run):
    messages = run.state["messages"]
    slider, text = ipywidgets.IntSlider(max=len(messages) - 1), ipywidgets.Label("at 0")
    show = lambda change: f"at {{change.new}}: {{messages[: change.new + 1][-4:]}}"
    slider.observe(lambda change: setattr(text, "value", show(change)), "value")
    return ipywidgets.VBox([slider, text])
"""

# Both clocks stop once the frame that shows the result has been painted.
PAINTED = """
    const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    const painted = async (isReady) => { do await frame(); while (!isReady()); };
    const notebook = jupyterapp.shell.currentWidget.content;
    const cell = notebook.widgets[1];
"""
OPEN = f"""async (selector) => {{ {PAINTED}
    notebook.activeCellIndex = 1;
    cell.model.outputs.clear();
    await frame();
    const start = performance.now();
    jupyterapp.commands.execute("notebook:run-cell");
    await painted(() => cell.node.querySelector(selector)?.offsetHeight);
    return performance.now() - start;
}}"""
MOVE = f"""async (steps) => {{ {PAINTED}
    const ours = cell.node.querySelector(".sl-slider");
    const times = [];
    for (const step of steps) {{
        const start = performance.now();
        if (ours) {{
            ours.value = step;
            ours.dispatchEvent(new Event("input"));
        }} else cell.node.querySelector(".noUi-target").noUiSlider.set(step);
        const expected = ours ? `Step ${{step}} of` : `at ${{step}}:`;
        await painted(() => cell.node.textContent.includes(expected));
        times.push(performance.now() - start);
    }}
    return times;
}}"""


def measure(notebook, call, selector, steps):
    """Milliseconds: the median and slowest opening, and the median and slowest move."""
    notebook.write(1, call)
    openings = [notebook.page.evaluate(OPEN, selector) for _ in range(OPENINGS)]
    shown = min(steps, 1_999)
    targets = [1 + index * 397 % shown for index in range(MOVES)]  # jumps back and forth
    moves = notebook.page.evaluate(MOVE, targets)
    return [
        f"{pick(times):.0f}" for times in (openings, moves) for pick in (statistics.median, max)
    ]


def main():
    if find_chromium() is None:
        print("The timeline's benchmark is skipped: it needs Chromium on PATH.")
        return
    table = Table("Steps", "View", "Opens, ms", "at worst", "Steps, ms", "at worst")
    table.title = "The timeline in JupyterLab"
    with (
        tempfile.TemporaryDirectory() as home,
        serve_jupyterlab(Path(home)) as jupyterlab,
        launch_chromium() as browser,
    ):
        page = browser.new_page(viewport={"width": 1200, "height": 1200})
        notebook = jupyterlab.open(page, jupyterlab.create("bench.ipynb", SETUP, "", ""))
        notebook.run(0)
        notebook.write(0, "")  # so that the measured cell stays in view
        for steps in SIZES:
            notebook.write(2, f"run = message_loop({steps})")
            notebook.run(2)
            for name, call, selector in [
                ("timeline", "timeline(run)", ".statelab-timeline"),
                ("plain slider", "plain_slider(run)", ".noUi-target"),
            ]:
                table.add_row(f"{steps:,}", name, *measure(notebook, call, selector, steps))
    Console().print(table)


if __name__ == "__main__":
    main()
