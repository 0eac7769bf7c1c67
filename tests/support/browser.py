"""A real Chromium and a real JupyterLab, as fixtures."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote

import nbformat
import pytest

PATIENCE = 60  # seconds; only a failing test waits this long
BROWSERS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
DISABLED_FEATURES = (
    # Each new window would load the address bar's menus, which costs more than most pages do.
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,"
    # Chromium reads only the last such list, so this repeats Playwright's own.
    "AimEnabled,AvoidCorsURLLoaderRestartOnRedirect,AvoidUnnecessaryBeforeUnloadCheckSync,"
    "DestroyProfileOnBrowserClose,HttpsFirstBalancedModeAutoEnable,HttpsUpgrades,LensOverlay,"
    "MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,PaintHolding,PreconnectToSearch,"
    "SuppressFullscreenFromUnfocusedView,TcpPortRandomizationWin,ThirdPartyStoragePartitioning"
)
SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    # Every cell stays in the page, so that a test can find it without scrolling.
    "notebook-extension/tracker": {"windowingMode": "none"},
}


def find_browser(programs):
    return next(filter(None, map(shutil.which, programs)), None)


def find_chromium():
    return find_browser(BROWSERS)


def require_browser(programs):
    if find_browser(programs) is None:
        reason = f"this test needs a browser, and none of {', '.join(programs)} is on PATH"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@contextmanager
def launch_chromium():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(
            executable_path=find_chromium(), args=[f"--disable-features={DISABLED_FEATURES}"]
        )
        yield chromium
        chromium.close()


@dataclass(frozen=True)
class Notebook:
    """A notebook that is open in JupyterLab."""

    page: object
    path: Path

    @property
    def cells(self):
        panel = self.page.evaluate("jupyterapp.shell.currentWidget.id")
        return self.page.locator(f"[id='{panel}'] .jp-Cell")

    def command(self, name, **arguments):
        self.page.evaluate(
            "async ([name, args]) => { await jupyterapp.commands.execute(name, args) }",
            [name, arguments],
        )

    def index_of(self, cell):
        """A cell's position, given its position or its id."""
        if isinstance(cell, int):
            return cell
        cells = "[...jupyterapp.shell.currentWidget.content.model.cells].map(cell => cell.id)"
        return self.page.evaluate(cells).index(cell)

    def cell(self, cell):
        return self.cells.nth(self.index_of(cell))

    def write(self, cell, source):
        self.page.evaluate(
            """([index, source]) => jupyterapp.shell.currentWidget.content.model.cells
                .get(index).sharedModel.setSource(source)""",
            [self.index_of(cell), source],
        )

    def run(self, cell):
        """Run one cell to its end, and return its locator."""
        self.page.evaluate(
            "index => { jupyterapp.shell.currentWidget.content.activeCellIndex = index }",
            self.index_of(cell),
        )
        self.command("notebook:run-cell")
        return self.cell(cell)

    def save(self):
        self.page.evaluate("async () => { await jupyterapp.shell.currentWidget.context.save() }")
        return nbformat.read(self.path, as_version=4)


@dataclass(frozen=True)
class JupyterLab:
    """A running server. Put notebooks in `folder`, then `open` them."""

    url: str
    token: str
    root: Path
    folder: Path

    def with_new_folder(self):
        return replace(self, folder=Path(tempfile.mkdtemp(dir=self.root)))

    def create(self, name, *sources):
        """Write a notebook of code cells."""
        notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
        nbformat.write(notebook, self.folder / name)
        return name

    def open(self, page, name, *, kernel=True, reload=True):
        """Open a notebook of `folder`, and wait for its kernel unless it is to have none.

        `reload=False` is quicker, where the page already shows JupyterLab.
        """
        path = self.folder / name
        if reload:
            page.goto(f"{self.url}lab/workspaces/{secrets.token_hex(4)}?token={self.token}")
        page.wait_for_function("window.jupyterapp")
        page.evaluate(
            """async ([path, kernel]) => {
                await jupyterapp.restored;
                jupyterapp.shell.collapseLeft();
                const kernelPreference = kernel ? {} : {shouldStart: false, canStart: false};
                const panel = await jupyterapp.commands.execute(
                    "docmanager:open", {path, kernelPreference});
                await panel.context.ready;
                await panel.revealed;
            }""",
            [path.relative_to(self.root).as_posix(), kernel],
        )
        if kernel:
            session = "jupyterapp.shell.currentWidget.sessionContext"
            page.wait_for_function(f"{session}?.kernelDisplayStatus === 'idle'")
        return Notebook(page, path)

    def stop_kernels(self):
        for session in json.loads(self._request("GET", "api/sessions")):
            self._request("DELETE", f"api/sessions/{quote(session['id'])}")

    def _request(self, method, path):
        headers = {"Authorization": f"token {self.token}"}
        request = urllib.request.Request(self.url + path, method=method, headers=headers)
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(request, timeout=PATIENCE) as response:
            return response.read()


@contextmanager
def serve_jupyterlab(home):
    """JupyterLab on a free loopback port, with all of its own files under `home`."""
    root, token, log = home / "root", secrets.token_hex(16), home / "server.log"
    root.mkdir()
    for plugin, values in SETTINGS.items():
        file = home / "config/lab/user-settings/@jupyterlab" / f"{plugin}.jupyterlab-settings"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(values))
    environment = os.environ | {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
        "JUPYTER_CONFIG_DIR": str(home / "config"),
        "JUPYTER_DATA_DIR": str(home / "data"),
        "JUPYTER_RUNTIME_DIR": str(home / "runtime"),
        "IPYTHONDIR": str(home / "ipython"),
    }
    command = [
        *(sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root"),
        *("--ip=127.0.0.1", "--port=0", f"--IdentityProvider.token={token}"),
        *(f"--ServerApp.root_dir={root}", "--LabApp.expose_app_in_browser=True"),
        "--LabApp.extension_manager=readonly",  # the default one asks a package index
    ]
    with log.open("w") as output:
        server = subprocess.Popen(command, env=environment, stdout=output, stderr=output)
    try:
        yield JupyterLab(_wait_for_address(server, home / "runtime", log), token, root, root)
    finally:
        server.terminate()
        try:
            server.wait(PATIENCE)
        except subprocess.TimeoutExpired:
            server.kill()


def _wait_for_address(server, runtime, log):
    deadline = time.monotonic() + PATIENCE
    while server.poll() is None and time.monotonic() < deadline:
        if "is running at" in log.read_text():
            with suppress(StopIteration, ValueError):  # the file comes a moment after the log line
                return json.loads(next(runtime.glob("jpserver-*.json")).read_text())["url"]
        time.sleep(0.05)
    raise RuntimeError(f"JupyterLab did not start:\n{log.read_text()}")


# Playwright holds this thread's event loop while it lives, so it must not outlive its module.
@pytest.fixture(scope="module")
def browser():
    require_browser(BROWSERS)
    with launch_chromium() as chromium:
        yield chromium


@contextmanager
def new_page(browser):
    with browser.new_context(viewport={"width": 1200, "height": 900}) as context:
        context.set_default_timeout(PATIENCE * 1000)
        yield context.new_page()


@pytest.fixture
def page(browser):
    with new_page(browser) as opened:
        yield opened


@pytest.fixture(scope="session")
def jupyterlab_server(tmp_path_factory):
    with serve_jupyterlab(tmp_path_factory.mktemp("jupyterlab")) as server:
        yield server


@pytest.fixture
def jupyterlab(browser, request):
    """The shared server, with an empty folder for this test. Without a browser none starts."""
    server = request.getfixturevalue("jupyterlab_server")
    yield server.with_new_folder()
    server.stop_kernels()
