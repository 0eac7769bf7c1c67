"""Where the grader's code and answers lie, for whatever must find, copy or hide them."""

from pathlib import Path

import statelab_grader

PACKAGE = Path(statelab_grader.__file__).resolve().parent
CHECKOUT = PACKAGE.parents[1]  # if it runs from one; a wheel has the lessons inside the package
IS_WHEEL = (PACKAGE / "solutions").is_dir()


def bundled_lessons() -> Path:
    return (PACKAGE if IS_WHEEL else CHECKOUT) / "solutions"
