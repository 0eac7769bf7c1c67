"""All that the grader takes from statelab's private modules. No other module imports those.

Each name loads on first use, so that `--help` doesn't wait for LangGraph.
"""

from importlib.metadata import version
from typing import TYPE_CHECKING

from statelab.errors import StatelabError

if version("statelab") != version("statelab-grader"):
    # Not from the catalogue, which another statelab may be unable to read.
    raise StatelabError(
        f"statelab-grader {version('statelab-grader')} needs the same version of statelab, but "
        f"{version('statelab')} is installed. Install both from the same release."
    )

if TYPE_CHECKING:
    from statelab.bindings import Definition, bindings, global_names
    from statelab.checking.expectations import ExpectationFailed, expect
    from statelab.checking.outcome import MIME_TYPE, Outcome, Report, Status
    from statelab.checking.session import watching
    from statelab.checking.wording import as_text, byline, column_names
    from statelab.class_link import MAX_REQUEST_BYTES, ask, encode
    from statelab.cli import new_app, run_app
    from statelab.diagnosis import diagnose
    from statelab.diagnosis.finding import TAUGHT_IN, codes_of, is_advice
    from statelab.diagnosis.scene import finding_title
    from statelab.editions import Editions, read_editions, released_checksum
    from statelab.files import replacing, write_file, write_if_changed
    from statelab.fingerprints import code_digest, fingerprint
    from statelab.locale import DEFAULT_LANGUAGE, Catalogue, as_html, catalogue, use_language
    from statelab.notebook_file import (
        UnreadableNotebook,
        decode,
        parse_notebook,
        read_notebook,
        statelab_metadata,
    )
    from statelab.problems.code import variant_of
    from statelab.problems.design import Shape
    from statelab.problems.generator import make_problem
    from statelab.problems.model import Case, ProblemKind, as_check, check_body
    from statelab.problems.source import imports_for
    from statelab.problems.topics import TOPICS, shapes_of, shapes_on, topic_title
    from statelab.quick_start import importing_quickly
    from statelab.recording.model import Recording
    from statelab.recording.storage import from_data, to_data
    from statelab.rendering import render
    from statelab.run import run_as_data, run_from_data
    from statelab.setup_cell import setup_arguments, with_language, with_points
    from statelab.testing import expect_catch, expect_pass
    from statelab.tracking.answers import ANSWERS_FORMAT, CLASS_MARK, PAPERS_MARK, answers_file_name
    from statelab.tracking.log import PROGRESS_FOLDER
    from statelab.viewer.page import assets, embed
else:
    from statelab.lazy import lazy_imports

    __getattr__ = lazy_imports(globals())
