"""The notebook kernel's own shell without its sockets. All that depends on IPython's internals."""

# mypy: allow-untyped-calls

import base64
import builtins
import contextlib
import getpass
import os
import re
import subprocess
import tempfile
from collections.abc import Callable
from types import CodeType
from typing import Any

from ipykernel.zmqshell import ZMQInteractiveShell
from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.inputtransformer2 import TransformerManager
from IPython.core.interactiveshell import ExecutionResult
from traitlets import Type
from traitlets.config import Config

from statelab_grader.kernel.outputs import Outputs

_INSTALLERS = ("pip", "conda", "mamba", "micromamba", "uv")
_MAGIC = re.compile(r"^\s*[%!?,;/]|=\s*[%!]|\?\s*(#.*)?$")
_MAX_PROMPTS = 100


class _Publisher(DisplayPublisher):
    def publish(self, data: dict[str, Any], *_: object, **__: object) -> None:
        if isinstance(data.get("image/png"), bytes):
            data = {**data, "image/png": base64.b64encode(data["image/png"]).decode()}
        self.shell.outputs.display(data)

    def clear_output(self, wait: bool = False) -> None:
        pass


class _ResultHook(DisplayHook):
    shell: Any

    def write_output_prompt(self) -> None:
        pass

    def write_format_data(self, format_dict: dict[str, Any], md_dict: object = None) -> None:
        self.shell.display_pub.publish(format_dict)

    def finish_displayhook(self) -> None:
        self._is_active = False


class _Transformer(TransformerManager):
    def do_token_transforms(self, lines: list[str]) -> list[str]:
        """IPython tokenizes every cell to look for its own syntax, though few have any."""
        return super().do_token_transforms(lines) if any(map(_MAGIC.search, lines)) else lines


class Shell(ZMQInteractiveShell):
    display_pub_class = Type(_Publisher)  # type: ignore[assignment]
    displayhook_class = Type(_ResultHook)  # type: ignore[assignment]

    outputs: Outputs
    _before_statement: Callable[[], bool] | None = None
    _transformed: tuple[str, str] | None = None
    _prompts = 0

    @classmethod
    def start(cls) -> "Shell":
        config = Config({"HistoryManager": {"enabled": False}})
        with tempfile.TemporaryDirectory() as no_profile:
            shell: Shell = cls.instance(config=config, ipython_dir=no_profile)
        shell.outputs = Outputs()
        shell.input_transformer_manager = _Transformer()
        for name in _INSTALLERS:
            shell.register_magic_function(lambda line: None, magic_name=name)
        shell.register_magic_function(shell._plot_inline, magic_name="matplotlib")
        builtins.input = getpass.getpass = shell._press_enter
        return shell

    def forget(self) -> None:
        self.reset(new_session=True)
        self.outputs.take()

    async def run(self, source: str, before_statement: Callable[[], bool]) -> BaseException | None:
        """Run a cell as the kernel does, for as long as `before_statement` returns True."""
        try:
            transformed = self.transform_cell(source)
        except Exception as error:
            return error
        self._before_statement, self._transformed = before_statement, (source, transformed)
        result: ExecutionResult
        if self.should_run_async(source, transformed_cell=transformed):
            result = await self.run_cell_async(source, True, transformed_cell=transformed)
            self.events.trigger("post_execute")
            self.events.trigger("post_run_cell", result)
        else:
            result = self.run_cell(source, store_history=True)
        self._before_statement = self._transformed = None
        return result.error_before_exec or result.error_in_exec

    async def run_code(
        self, code_obj: CodeType, result: Any = None, *, async_: bool = False
    ) -> Any:
        # Taken away meanwhile, since a magic such as %%capture runs a cell inside the statement.
        may_run, self._before_statement = self._before_statement, None
        try:
            if may_run and not may_run():
                return True
            return await super().run_code(code_obj, result, async_=async_)
        finally:
            self._before_statement = may_run

    def transform_cell(self, raw_cell: str) -> str:
        if self._transformed and self._transformed[0] is raw_cell:
            return self._transformed[1]
        return str(super().transform_cell(raw_cell))

    def should_run_async(self, raw_cell: str, **options: Any) -> bool:
        # IPython finds out by compiling the cell once more.
        might_be_async = "await" in raw_cell or "async" in raw_cell
        return might_be_async and super().should_run_async(raw_cell, **options)

    def system(self, cmd: str) -> None:
        """`!command`, without the terminal that a kernel opens for it."""
        if cmd.rstrip().endswith("&"):
            raise OSError("Background processes not supported.")
        command = self.var_expand(cmd, depth=1)
        self.user_ns["_exit_code"] = subprocess.call(command, shell=True, stdin=subprocess.DEVNULL)
        self.outputs.collect_raw_output()

    def ask_exit(self) -> None:
        if not self.keepkernel_on_exit:
            os._exit(0)

    def enable_gui(self, gui: Any = None) -> None:
        pass

    def showtraceback(self, *_: object, **__: object) -> None:
        """`run` returns the error. Formatting it would take longer than most notebooks do."""

    showsyntaxerror = showindentationerror = showtraceback

    def _format_exception_for_storage(self, exception: Any, *_: Any, **__: Any) -> dict[str, Any]:
        return {"ename": type(exception).__name__, "evalue": "", "traceback": []}

    def _plot_inline(self, line: str) -> None:
        """`%matplotlib` only says where plots go, so code that draws none can do without it."""
        with contextlib.suppress(ImportError):
            self.enable_matplotlib("inline")

    def _press_enter(self, prompt: object = "", stream: object = None) -> str:
        self._prompts += 1
        if self._prompts > _MAX_PROMPTS:
            raise EOFError
        self.outputs.write("stdout", f"{prompt}\n")
        return ""
