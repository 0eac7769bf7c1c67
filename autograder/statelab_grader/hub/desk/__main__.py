"""`jupyterhub-singleuser` with a quicker start. It runs each person's server, and Formgrader."""

import sys

from statelab.quick_start import importing_quickly

with importing_quickly():
    from jupyterhub.singleuser.extension import JupyterHubSingleUser

    server = JupyterHubSingleUser.initialize_server(sys.argv[1:])
server.start()
