"""The way into nbgrader's converters, which its commands and Formgrader's buttons run.

A converter's own loop takes no lock, deletes the earlier result before it has a new one, and gives
0 to a notebook under another name. The first part of ours that it makes is its exporter, so each
exporter here gives that one converter another loop. Every nbgrader command loads this module and
few of them need those loops, so they are imported late.
"""

import functools
from typing import Any

from nbconvert.exporters import NotebookExporter


class _LoopExporter(NotebookExporter):
    loop: str  # its name in `converter_loops`

    def __init__(self, **options: Any) -> None:
        from statelab_grader.workflows import converter_loops

        super().__init__(**options)  # type: ignore[no-untyped-call]
        converter, loop = options["parent"], getattr(converter_loops, self.loop)
        converter.convert_notebooks = functools.partial(converter_loops.run, loop, converter)


class ReleaseExporter(_LoopExporter):
    loop = "generate_assignment"


class SubmissionExporter(_LoopExporter):
    loop = "autograde"


class FeedbackExporter(_LoopExporter):
    loop = "generate_feedback"
