"""A value needs room to be read, however narrow the notebook is and however deep the subgraph."""

from statelab import trace
from viewer.examples import Notes, chain, returning

MIN_COLUMN = 150  # pixels: some twenty characters


def test_no_column_of_a_subgraph_is_squeezed(show, page):
    child = chain(Notes, retrieve_the_children=returning(status="a few more words " * 6))
    view = show(trace(chain(Notes, finish=child), {"status": "some words " * 8}), step=1)
    view.locator(".sl-opener").click()
    view.locator(".sl-inner").get_by_role("button", name="Next step").click()
    before = view.locator(".sl-inner [data-key=status] .sl-flow > div").first
    for width in range(600, 1300, 100):
        page.set_viewport_size({"width": width, "height": 900})
        assert before.bounding_box()["width"] >= MIN_COLUMN, width
