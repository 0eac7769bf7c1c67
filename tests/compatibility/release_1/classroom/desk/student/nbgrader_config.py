from statelab_desk import settings

settings.student_nbgrader(get_config())  # type: ignore[name-defined]  # noqa: F821
