"""Digests of the user's code. When one is new to a task, the library checks the stored best."""

import dis
import functools
import hashlib
import os
import re
import site
import sys
import types
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scot_tuner._dimensions import label
from scot_tuner._native import digest_of_code

_INSTALLED = (os.path.dirname(os.__file__), *site.getsitepackages(), site.getusersitepackages())


def _script() -> str | None:
    try:
        file = Path(sys.modules["__main__"].__file__ or "")
        return digest_of_code(file.read_text(errors="replace"), file.resolve().parent)
    except (AttributeError, KeyError, OSError):
        return None


#: Read now, since the files may be edited while this program runs. None in a notebook.
_SCRIPT = _script()
#: Nothing tells which of its files' edits a notebook has loaded, so each start is a change.
_KERNEL = uuid.uuid4().hex
#: A cell that asks and leaves it to a later one to tell does not compute the result.
_ASKS_ONLY = re.compile(r"\.ask\((?!.*\.tell\()", re.DOTALL)


def program() -> str | None:
    """Of the script or a notebook's cells, and of the user's modules that they import."""
    cells = getattr(sys.modules.get("__main__"), "_ih", None)
    if not cells:
        return _SCRIPT
    if _ASKS_ONLY.search(cells[-1]):
        return None
    return digest_of_code("\n".join([_KERNEL, *dict.fromkeys(reversed(cells))]), "")


def digest(objective: object) -> str:
    """Of the script, of an objective's code, and of the user's code and settings that it names."""
    words = "\n".join([_SCRIPT or "", *_words(objective, {})])
    return hashlib.sha256(words.encode(errors="replace")).hexdigest()


def _words(thing: Any, seen: dict[int, object]) -> Iterator[str]:
    """Lists and sets are left out, as an objective often keeps its own records in them."""
    if isinstance(thing, str | bytes | int | float | Path | None):
        yield repr(thing)
    elif id(thing) not in seen:
        seen[id(thing)] = thing
        if hasattr(type(thing), "shape"):
            yield f"{thing.shape} {label(thing)}"
        for part in _parts(thing):
            yield from _words(part, seen)


def _parts(thing: Any) -> list[Any]:
    if isinstance(thing, tuple | dict):
        return list(thing.items() if isinstance(thing, dict) else thing)
    if isinstance(thing, functools.partial):
        return [thing.func, thing.args, thing.keywords]
    if isinstance(thing, types.MethodType):
        return [thing.__func__, thing.__self__]
    if isinstance(thing, types.CodeType):
        return [thing.co_code, thing.co_names, thing.co_consts]
    if isinstance(thing, types.FunctionType):
        is_own = not _is_installed(thing.__code__.co_filename)
        return [thing.__qualname__, vars(thing), *(_function_parts(thing) if is_own else [])]
    if isinstance(thing, type | types.ModuleType) or type(thing).__module__ == "builtins":
        return [getattr(thing, "__name__", None)]
    methods = [own for own in vars(type(thing)).values() if isinstance(own, types.FunctionType)]
    is_own = not all(_is_installed(method.__code__.co_filename) for method in methods)
    return [*methods, getattr(thing, "__dict__", None)] if is_own else []


def _is_installed(file: str | None) -> bool:
    return file is None or file.startswith(_INSTALLED)


def _function_parts(function: types.FunctionType) -> list[Any]:
    code, scope = function.__code__, dict(function.__globals__)
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        # A cell that has no value yet equals a new one.
        scope[name] = None if cell == types.CellType() else cell.cell_contents
    steps = [step for step in _instructions(code) if step.opname.endswith(("_GLOBAL", "_DEREF"))]
    # What it assigns to is its own state, such as a count of its calls.
    assigned = {step.argval for step in steps if step.opname.startswith("STORE")}
    read = sorted({step.argval for step in steps} - assigned)
    named = [scope.get(name) for name in read]
    modules = [vars(own) for own in named if isinstance(own, types.ModuleType)]
    members = [
        module.get(name)
        for module in modules
        if not _is_installed(module.get("__file__"))
        for name in code.co_names
    ]
    return [code, function.__defaults__, function.__kwdefaults__, *named, *members]


def _instructions(code: types.CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for inner in code.co_consts:
        if isinstance(inner, types.CodeType):
            yield from _instructions(inner)
