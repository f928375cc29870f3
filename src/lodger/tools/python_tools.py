"""The owner's own tools: functions marked with `lodger.tool`, in the home's `tools/*.py`."""

import asyncio
import inspect
import re
import sys
import traceback
from collections.abc import Callable, Collection
from contextlib import redirect_stdout
from pathlib import Path
from types import ModuleType
from typing import Any, get_type_hints

import msgspec
from msgspec import Struct, structs

from lodger.core.errors import ToolError
from lodger.core.grants import declaration
from lodger.core.secrets import unfit_secrets
from lodger.core.text import decode_text, digest, storable
from lodger.core.tools import HARMLESS, Action, Effect, Tool, ToolContext, ToolOutput
from lodger.core.user_tool import MARK, Declaration
from lodger.tools.credentials import DeclaredSecrets, without_short
from lodger.tools.external import call_summary
from lodger.tools.threads import in_background
from lodger.tools.typed import TypedTool

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,63}")  # what every provider accepts

Stamps = dict[Path, tuple[int, int]]


class PythonTools:
    def __init__(self, folder: Path, timeout: float, secrets: DeclaredSecrets) -> None:
        self.problems: list[str] = []
        self.secrets: list[str] = []  # the names that the tools declare
        self._folder = folder
        self._secrets = secrets
        self._timeout = timeout
        self._stamps: Stamps = {}
        self._tools: list[Tool] = []

    def all(self) -> list[Tool]:
        """Loads the files again when one has changed."""
        files = sorted(f for f in self._folder.glob("[!._]*.py") if f.is_file())
        stamps = {file: (file.stat().st_ctime_ns, file.stat().st_size) for file in files}
        if stamps != self._stamps:
            self._stamps, self._tools, self.problems, self.secrets = stamps, [], [], []
            for file in files:
                self._load(file)
        return self._tools

    def _load(self, file: Path) -> None:
        try:
            source = file.read_bytes()
            module = _run_file(file, source)
        except (Exception, SystemExit) as error:
            self.problems.append(f"Skipped the tools in {file}: {_describe(error, str(file))}")
            return
        marked = [f for f in vars(module).values() if isinstance(_mark(f), Declaration)]
        if not marked:
            self.problems.append(f"{file} has no tools. Mark a function with @lodger.tool.")
        for function in dict.fromkeys(marked):
            try:
                version = digest(source)
                self._tools.append(_as_tool(function, version, self._timeout, self._secrets))
                self.secrets += _mark(function).secrets
            except (TypeError, ValueError, NameError) as error:
                self.problems.append(f"Skipped the tool {function.__name__} in {file}: {error}")


def _mark(value: object) -> Any:
    return getattr(value, MARK, None) if callable(value) else None


def _run_file(file: Path, source: bytes) -> ModuleType:
    """From the source, since cached bytecode can miss an edit made within the same second."""
    module = ModuleType(f"lodger_tools_{file.stem}")
    module.__file__ = str(file)
    sys.modules[module.__name__] = module  # dataclasses and type hints look it up
    with redirect_stdout(sys.stderr):
        exec(compile(decode_text(source), file, "exec"), vars(module))
    return module


def _as_tool(
    function: Callable[..., Any], version: str, timeout: float, vault: DeclaredSecrets
) -> Tool:
    name, declared = function.__name__, _mark(function)
    description = " ".join((inspect.getdoc(function) or "").partition("\n\n")[0].split())
    if not _NAME.fullmatch(name):
        raise ValueError("Its name must be up to 64 ASCII letters, digits and underscores.")
    if not description:
        raise ValueError("It has no docstring. Add one that tells the model what it does.")
    if problem := unfit_secrets(declared.secrets):
        raise ValueError(problem)
    takes_secrets = declared.secrets and "secrets" in inspect.signature(function).parameters
    supplied = ("secrets",) if takes_secrets else ()
    effects: tuple[Effect, ...] = HARMLESS if declared.read_only else (Effect("external", name),)
    needs = ""
    if declared.network or declared.secrets:
        target = declaration(f"the tool {name}", declared.network, declared.secrets, version)
        effects, needs = (Effect("declared", target), *effects), f"\nas {target}"

    def prepare(args: Struct, context: ToolContext) -> Action:
        given = {k: v for k, v in structs.asdict(args).items() if v is not msgspec.UNSET}
        secrets = vault.values(f"The tool {name}", declared.secrets)

        async def run() -> ToolOutput:
            handed = {parameter: dict(secrets) for parameter in supplied}
            try:
                text = await _call(function, given | handed, timeout)
            except ToolError as error:
                raise ToolError(without_short(str(error), secrets)) from None
            return ToolOutput(without_short(text, secrets))

        untrusted = declared.untrusted or declared.network
        return Action(call_summary(name, given) + needs, effects, run, untrusted)

    arguments = _arguments_of(function, supplied)
    return TypedTool(name, description, arguments, prepare, declared.examples)


def _arguments_of(function: Callable[..., Any], supplied: Collection[str]) -> type[Struct]:
    hints = get_type_hints(function, include_extras=True)
    fields: list[Any] = []
    for name, parameter in inspect.signature(function).parameters.items():
        if name in supplied:
            continue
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
