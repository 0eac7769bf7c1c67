"""A classroom as JupyterHub's configuration. All that depends on how JupyterHub works is here."""

import asyncio
import os
import resource
from collections.abc import Callable
from pathlib import Path
from typing import Any

from jupyterhub.auth import PAMAuthenticator
from jupyterhub.spawner import LocalProcessSpawner, set_user_setuid

from statelab_grader.hub import accounts, classroom, memory, needs
from statelab_grader.hub.classroom import FOLDER_VARIABLE, GRADER
from statelab_grader.hub.programs import find_program, run
from statelab_grader.hub.serving import PORTS_VARIABLE, free_ports, tie_to_parent

_MAX_THREADS = 2048
_KEEP_ALIVE_MS = 300_000
_POLL_SECONDS = 0.2


class ClassAuthenticator(PAMAuthenticator):  # type: ignore[misc]
    """Reads the class list at every login, so that a late student needs no restart."""

    def normalize_username(self, username: str) -> str:
        return classroom.current().find_login(username) or username

    async def authenticate(self, handler: Any, data: dict[str, str]) -> dict[str, Any] | None:
        room = classroom.current()
        login = room.find_login(data["username"])
        if login is None or accounts.find_account(room, login) is None:
            return None
        if not await super().authenticate(handler, {**data, "username": room.account(login)}):
            return None
        groups = [f"nbgrader-{room.course_id}"]
        if room.people[login] == "instructor":
            groups.append(f"formgrade-{room.course_id}")
        return {"name": login, "groups": groups}

    def system_user_exists(self, user: Any) -> bool:
        return True  # `statelab hub start` makes the accounts; JupyterHub never does


class AccountSpawner(LocalProcessSpawner):  # type: ignore[misc]
    """Runs a person's server under their account, whose name is not their login."""

    async def start(self) -> tuple[str, int]:
        """Return once it listens. JupyterHub's own tries come ever later, up to 5 seconds apart."""
        host, port = await super().start()
        while await self.poll() is None and not await _is_listening(host, port):
            await asyncio.sleep(_POLL_SECONDS)
        return host, port

    def make_preexec_fn(self, name: str) -> Callable[[], None]:
        account = classroom.current().account(name)
        become = set_user_setuid(account)
        members = memory.limited_group(account, self.mem_limit)

        def prepare() -> None:
            if members:
                members.write_text(str(os.getpid()))
            # When memory runs out, Linux ends a student's kernel rather than the hub.
            Path("/proc/self/oom_score_adj").write_text("500")
            hard = resource.getrlimit(resource.RLIMIT_NPROC)[1]
            limit = _MAX_THREADS if hard == resource.RLIM_INFINITY else min(hard, _MAX_THREADS)
            resource.setrlimit(resource.RLIMIT_NPROC, (limit, limit))
            os.umask(0o077)
            become()

        return prepare

    def user_env(self, env: dict[str, str]) -> dict[str, str]:
        room, login = classroom.current(), self.user.name
        return {
            **env,
            **room.variables(login),
            "USER": room.account(login),
            "HOME": str(room.home(login)),
            "SHELL": "/bin/bash",
            "JUPYTER_RUNTIME_DIR": str(room.runtime(accounts.uid_and_gid(room, login)[0])),
        }

    def get_state(self) -> dict[str, Any]:
        """No server outlives the hub, and after a crash its process id may be another's."""
        return {}


async def _is_listening(host: str, port: int) -> bool:
    try:
        _, writer = await asyncio.open_connection(host, port)
    except OSError:
        return False
    writer.close()
    return True


def _proxy_command() -> list[str]:
    """By default it closes a connection after 5 idle seconds, and loses a request that crosses."""
    proxy, option = find_program(needs.PROXY) or needs.PROXY, "--keep-alive-timeout"
    return [proxy, f"{option}={_KEEP_ALIVE_MS}"] if option in run(proxy, "--help") else [proxy]


def configure_hub(c: Any, idle_minutes: float) -> None:
    room = classroom.current()
    hub_port, proxy_port, formgrader_port = os.environ[PORTS_VARIABLE].split()
    name, server = room.course_id, tie_to_parent(room.python, "-P", "-m", "statelab_desk")

    c.JupyterHub.bind_url = room.url
    c.JupyterHub.hub_bind_url = f"http://127.0.0.1:{hub_port}"
    c.ConfigurableHTTPProxy.api_url = f"http://127.0.0.1:{proxy_port}"
    c.ConfigurableHTTPProxy.command = tie_to_parent(*_proxy_command())
    # The proxy never outlives the hub either, and JupyterHub would kill whoever has its old id.
    (room.private / "proxy.pid").unlink(missing_ok=True)
    c.ConfigurableHTTPProxy.pid_file = str(room.private / "proxy.pid")

    c.JupyterHub.authenticator_class = ClassAuthenticator
    c.Authenticator.allow_all = True  # of those on the class list
    c.Authenticator.manage_groups = True

    c.JupyterHub.spawner_class = AccountSpawner
    c.Spawner.cmd = server
    c.Spawner.env_keep = []
    c.Spawner.mem_limit = memory.DEFAULT_LIMIT
    c.Spawner.disable_user_config = True
    # A whole class logs in within the same minute.
    c.Spawner.start_timeout = c.Spawner.http_timeout = 300
    c.JupyterHub.concurrent_spawn_limit = 0
    c.LocalProcessSpawner.interrupt_timeout = c.LocalProcessSpawner.term_timeout = 10

    idle = max(1, round(idle_minutes * 60))
    culling = (f"--timeout={idle}", f"--cull-every={min(idle, 300)}")
    runtime = room.runtime(accounts.uid_and_gid(room, GRADER)[0])
    as_grader = {
        "user": room.account(GRADER),
        "cwd": str(room.course),
        "environment": {**room.variables(GRADER), "JUPYTER_RUNTIME_DIR": str(runtime)},
        "oauth_no_confirm": True,
        "display": False,
    }
    c.JupyterHub.services = [
        {
            "name": name,
            "url": f"http://127.0.0.1:{formgrader_port}",
            "command": server,
            **as_grader,
        },
        {
            "name": room.class_service,
            "url": f"http://127.0.0.1:{free_ports(1)[0]}",
            "command": tie_to_parent(room.python, "-P", "-m", "statelab_grader.hub.service"),
            **as_grader,
        },
        {
            "name": "statelab-accounts",
            "command": tie_to_parent(
                room.python, "-P", "-m", "statelab_grader.hub.account_service"
            ),
            "environment": {
                "PATH": os.environ["PATH"],
                "PYTHONPATH": str(room.grader_packages),
                FOLDER_VARIABLE: str(room.folder),
            },
        },
        {
            "name": "statelab-idle-culler",
            "command": tie_to_parent(room.python, "-P", "-m", "jupyterhub_idle_culler", *culling),
        },
    ]
    c.JupyterHub.load_roles = [
        {
            "name": "formgrader",
            "groups": [f"formgrade-{name}"],
            "scopes": [f"access:services!service={each}" for each in (name, room.class_service)],
        },
        {
            "name": "idle-culler",
            "services": ["statelab-idle-culler"],
            "scopes": ["list:users", "read:users:activity", "read:servers", "delete:servers"],
        },
    ]
