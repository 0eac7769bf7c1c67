"""What runs in the student's process. Nothing here may import the lessons or nbgrader."""


def start() -> object:
    """The sandbox calls this. Only then is LangGraph imported, since that starts threads."""
    from statelab_grader.kernel.process import Kernel

    return Kernel()
