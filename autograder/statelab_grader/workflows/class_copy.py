"""What a course's release has that the self-study notebook doesn't."""

import json
from typing import Any

from nbformat import NotebookNode
from nbgrader.preprocessors import NbGraderPreprocessor

from statelab_grader.course.settings import Term
from statelab_grader.statelab_api import CLASS_MARK, PAPERS_MARK, answers_file_name
from statelab_grader.workflows.model_answers import answers_of


class MarkClassCopy(NbGraderPreprocessor):  # type: ignore[misc]
    """The mark turns off `model_answer` and `statelab update`. It must see the answers, so it is
    the first step. Where the instructor allows them, it puts them in a file beside the notebook.
    """

    def preprocess(self, notebook: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        about = notebook.metadata.get("statelab", {})
        if "lesson" not in about:
            return notebook, resources
        about[CLASS_MARK] = True
        assignment = resources.get("nbgrader", {}).get("assignment", "")
        if PAPERS_MARK not in about and Term(self.config).allows_model_answers(assignment):
            text = json.dumps(answers_of(notebook), ensure_ascii=False, indent=1)
            resources.setdefault("outputs", {})[answers_file_name(about["lesson"])] = text.encode()
        return notebook, resources
