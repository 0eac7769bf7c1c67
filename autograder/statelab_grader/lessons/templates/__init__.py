"""The markup that the builder writes into notebooks."""

from jinja2 import Environment, PackageLoader

templates = Environment(loader=PackageLoader("statelab_grader.lessons"), autoescape=True)
