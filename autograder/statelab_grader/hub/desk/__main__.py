"""`jupyterhub-singleuser` with a quicker start. It runs each person's server, and Formgrader."""

import sys

from .quick_start import import_jsonschema, pause_garbage_collection

with pause_garbage_collection():
    import_jsonschema()
    from jupyterhub.singleuser.extension import JupyterHubSingleUser

    server = JupyterHubSingleUser.initialize_server(sys.argv[1:])
server.start()
