"""From a source notebook to the learner's, through nbgrader's own preprocessors."""

import copy
from typing import Any

from nbformat import NotebookNode
from nbgrader.converters import GenerateAssignment
from nbgrader.preprocessors import ClearSolutions, SaveCells


class InsertStarters(ClearSolutions):  # type: ignore[misc]
    """Stands in for `ClearSolutions`, whose stub would erase the graph of a repair exercise.

    A cell without a starter is left to nbgrader, so ordinary assignments can share the course.
    """

    def preprocess_cell(
        self, cell: NotebookNode, resources: Any, cell_index: int
    ) -> tuple[NotebookNode, Any]:
        about = cell.metadata.get("statelab", {})
        about.pop("cases", None)
        about.pop("others", None)
        about.pop("judged", None)
        if "starter" in about:
            cell.source = about.pop("starter")
            about.pop("blanks", None)
            return cell, resources
        if about.get("role") == "example":
            # `LockCells` has just made it read-only. Grading restores it, so a learner may play.
            cell.metadata.pop("editable", None)
        return super().preprocess_cell(cell, resources, cell_index)  # type: ignore[no-any-return]


def release_preprocessors() -> list[type]:
    """The value for `c.GenerateAssignment.preprocessors`."""
    stock = GenerateAssignment.class_traits()["preprocessors"].default()
    return [InsertStarters if step is ClearSolutions else step for step in stock]


def to_release(source: NotebookNode) -> NotebookNode:
    """What `generate_assignment` makes of `source`, without a gradebook."""
    notebook, resources = copy.deepcopy(source), dict[str, Any]()
    for step in release_preprocessors():
        if step is not SaveCells:
            notebook, resources = step().preprocess(notebook, resources)
    return notebook
