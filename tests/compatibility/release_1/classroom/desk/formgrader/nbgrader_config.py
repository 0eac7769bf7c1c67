from statelab_desk import settings

settings.formgrader_nbgrader(get_config())  # type: ignore[name-defined]  # noqa: F821
