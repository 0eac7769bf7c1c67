"""A real kernel, used as a student uses theirs. It knows nothing of the grader."""

import os

from jupyter_client import KernelManager

from statelab.checking.outcome import MIME_TYPE

PATIENCE = 60  # seconds; only a failing test waits this long
# A new kernel for each notebook would take seconds.
RESTART = "get_ipython().reset(new_session=True); __import__('gc').freeze()"


class OwnKernel:
    def __init__(self, folder):
        self._folder = folder

    def __enter__(self):
        self._manager = KernelManager()
        environment = os.environ | {"IPYTHONDIR": str(self._folder / "ipython")}
        arguments = ["--InteractiveShell.xmode=Minimal", "--HistoryManager.hist_file=:memory:"]
        self._manager.start_kernel(cwd=self._folder, env=environment, extra_arguments=arguments)
        self._client = self._manager.client()
        self._client.start_channels()
        self._client.wait_for_ready(PATIENCE)
        return self

    def __exit__(self, *_):
        self._client.stop_channels()
        self._manager.shutdown_kernel(now=True)

    def ticks(self, notebook, checks):
        """The checks that ever show as right.

        Each cell is run, whatever fails, and then `checks`. If a name was missing, all is done
        again, since a student goes back to a cell that needed one below it.
        """
        cells = ["".join(c["source"]) for c in notebook["cells"] if c["cell_type"] == "code"]
        outputs = self.run(RESTART, *cells, *checks)
        if any(output.get("ename") == "NameError" for output in outputs):
            outputs += self.run(*cells, *checks)
        outcomes = [output.get("data", {}).get(MIME_TYPE, {}) for output in outputs]
        return {outcome["check"] for outcome in outcomes if outcome.get("status") == "right"}

    def run(self, *sources):
        """What these cells display or raise, as a notebook would save it."""
        *_, last = [self._client.execute(source, stop_on_error=False) for source in sources]
        outputs = []
        while True:
            message = self._client.get_iopub_msg(timeout=PATIENCE)
            kind, content = message["msg_type"], message["content"]
            if kind in ("display_data", "error"):
                outputs.append({"output_type": kind, **content})
            is_last = message["parent_header"].get("msg_id") == last
            if is_last and content.get("execution_state") == "idle":
                return outputs
