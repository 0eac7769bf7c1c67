"""JupyterHub starts this, and says in the environment where it is to listen."""

import asyncio
import os
from urllib.parse import urlsplit

from statelab_grader.hub import classroom
from statelab_grader.hub.service.handlers import application
from statelab_grader.hub.service.state import Service


async def _main() -> None:
    service = Service(classroom.current())
    address = urlsplit(os.environ["JUPYTERHUB_SERVICE_URL"])
    app = application(service, os.environ["JUPYTERHUB_SERVICE_PREFIX"])
    app.listen(address.port or 0, address.hostname, xheaders=True, max_body_size=100_000)
    await service.start()
    await asyncio.Event().wait()


os.umask(0o022)
asyncio.run(_main())
