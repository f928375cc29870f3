"""The owner's own tools: functions marked with `lodger.tool`, in the home's `tools/*.py`."""

import asyncio
import inspect
import re
import sys
import traceback
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from types import ModuleType
from typing import Any, get_type_hints

import msgspec
from msgspec import Struct, structs

from lodger.core.errors import ToolError
from lodger.core.text import decode_text, storable
from lodger.core.tools import HARMLESS, Action, Effect, Tool, ToolContext, ToolOutput
from lodger.core.user_tool import MARK, Declaration
from lodger.tools.external import call_summary
from lodger.tools.threads import in_background
from lodger.tools.typed import TypedTool

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,63}")  # what every provider accepts

Stamps = dict[Path, tuple[int, int]]


class PythonTools:
    def __init__(self, folder: Path, timeout: float) -> None:
        self.problems: list[str] = []
        self._folder = folder
        self._timeout = timeout
        self._stamps: Stamps = {}
        self._tools: list[Tool] = []

    def all(self) -> list[Tool]:
        """Loads the files again when one has changed."""
        files = sorted(f for f in self._folder.glob("[!._]*.py") if f.is_file())
        stamps = {file: (file.stat().st_ctime_ns, file.stat().st_size) for file in files}
        if stamps != self._stamps:
            self._stamps, self._tools, self.problems = stamps, [], []
            for file in files:
                self._load(file)
        return self._tools

    def _load(self, file: Path) -> None:
        try:
            module = _run_file(file)
        except (Exception, SystemExit) as error:
            self.problems.append(f"Skipped the tools in {file}: {_describe(error, str(file))}")
            return
        marked = [f for f in vars(module).values() if isinstance(_mark(f), Declaration)]
        if not marked:
            self.problems.append(f"{file} has no tools. Mark a function with @lodger.tool.")
        for function in dict.fromkeys(marked):
            try:
                self._tools.append(_as_tool(function, self._timeout))
            except (TypeError, ValueError, NameError) as error:
                self.problems.append(f"Skipped the tool {function.__name__} in {file}: {error}")


def _mark(value: object) -> Any:
    return getattr(value, MARK, None) if callable(value) else None


def _run_file(file: Path) -> ModuleType:
    """From the source, since cached bytecode can miss an edit made within the same second."""
    module = ModuleType(f"lodger_tools_{file.stem}")
    module.__file__ = str(file)
    sys.modules[module.__name__] = module  # dataclasses and type hints look it up
    with redirect_stdout(sys.stderr):
        exec(compile(decode_text(file.read_bytes()), file, "exec"), vars(module))
    return module


def _as_tool(function: Callable[..., Any], timeout: float) -> Tool:
    name, declared = function.__name__, _mark(function)
    description = " ".join((inspect.getdoc(function) or "").partition("\n\n")[0].split())
    if not _NAME.fullmatch(name):
        raise ValueError("Its name must be up to 64 ASCII letters, digits and underscores.")
    if not description:
        raise ValueError("It has no docstring. Add one that tells the model what it does.")

    def prepare(args: Struct, context: ToolContext) -> Action:
        given = {k: v for k, v in structs.asdict(args).items() if v is not msgspec.UNSET}

        async def run() -> ToolOutput:
            return ToolOutput(await _call(function, given, timeout))

        effects = HARMLESS if declared.read_only else (Effect("external", name),)
        return Action(call_summary(name, given), effects, run, declared.untrusted)

    return TypedTool(name, description, _arguments_of(function), prepare, declared.examples)


def _arguments_of(function: Callable[..., Any]) -> type[Struct]:
    hints = get_type_hints(function, include_extras=True)
    fields: list[Any] = []
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            raise TypeError(f"Its parameter {name} must be one that can be passed by name.")
        if name not in hints:
            raise TypeError(f"Its parameter {name} has no type. Write, for example, {name}: str.")
        required = parameter.default is parameter.empty
        fields.append((name, hints[name]) if required else (name, hints[name], msgspec.UNSET))
    return msgspec.defstruct("Arguments", fields, kw_only=True)


async def _call(function: Callable[..., Any], args: dict[str, Any], timeout: float) -> str:
    def call_blocking() -> Any:
        try:
            return function(**args)
        except (SystemExit, StopIteration) as error:  # a future can carry neither
            raise RuntimeError(repr(error)) from None

    try:
        async with asyncio.timeout(timeout) as limit:
            result = await in_background(call_blocking)
            if inspect.isawaitable(result):
                result = await result
        if result is not None and not isinstance(result, str):
            result = msgspec.json.encode(result, enc_hook=str).decode()
    except ToolError:
        raise
    except (Exception, SystemExit) as error:
        if limit.expired():
            raise ToolError(f"The tool gave no answer in {timeout:g} s.") from None
        raise ToolError(f"The tool failed: {type(error).__name__}: {error}") from None
    return storable(result or "Done.")


def _describe(error: BaseException, file: str) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == file]
    return f"{type(error).__name__}: {error}" + (f" (line {lines[-1]})" if lines else "")
