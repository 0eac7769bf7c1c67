from statelab_desk import settings

settings.formgrader_server(get_config())  # type: ignore[name-defined]  # noqa: F821
