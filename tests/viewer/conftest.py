import pytest

from statelab.viewer.page import assets
from support.browser import new_page
from viewer.embedding import embedded, outside_any_shell

__all__ = ["outside_any_shell"]


@pytest.fixture(scope="module")
def shared_page(browser):
    with new_page(browser) as page:
        yield page


@pytest.fixture
def show(request):
    """Takes `timeline`'s arguments, and draws its data in a bare page.

    A new page costs more than most of these tests, so only a test that asks for `page` gets one.
    """
    page = request.getfixturevalue("page" if "page" in request.fixturenames else "shared_page")
    errors = []

    def note(error):
        errors.append(error)

    page.on("pageerror", note)

    def draw(*runs, **options):
        page.set_content(f"<!doctype html>{assets()}{embedded(*runs, **options)}")
        view = page.locator(".statelab-timeline")
        view.wait_for()
        return view

    yield draw
    page.remove_listener("pageerror", note)
    assert not errors
