import gc
import weakref

import pytest

from statelab_grader.lessons import python_source
from statelab_grader.lessons.translating.comments import comments


class Source(str):
    """A weak reference can't point to a plain string."""


@pytest.mark.parametrize(
    "read", [python_source.parse, python_source.defined_names, python_source.indented, comments]
)
def test_a_process_that_reads_many_cells_lets_go_of_the_early_ones(read):
    source = Source(f"{read.__name__} = 1")
    read(source)
    early = weakref.ref(source)
    del source
    for number in range(python_source.MAX_CACHED_CELLS):
        read(f"later = {number}")
    gc.collect()
    assert early() is None
