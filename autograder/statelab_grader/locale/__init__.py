"""The grader's wording. See `statelab.locale` for the format."""

from pathlib import Path

from statelab_grader.statelab_api import Catalogue

catalogue = Catalogue(Path(__file__).parent)
say = catalogue.say
user_error = catalogue.error
