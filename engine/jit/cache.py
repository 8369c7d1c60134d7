"""Machine code on disk. A file's name holds a digest of all that went into it, and its first bytes
a checksum of the rest, so stale or damaged code is never loaded.
"""

import functools
import hashlib
import os
import re
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

_HERE = Path(__file__).parent
_GENERATORS = ("compiler.py", "gate.py", "instructions.py", "loading.py", "native.py")
_VERSIONS_KEPT = 16
_CHECKSUM_BYTES = hashlib.sha256().digest_size


def fingerprint(function: Any, signature: object) -> tuple[str, set[FunctionType]]:
    """A name for what compiling a function gives, and the functions that it reaches."""
    reached: set[FunctionType] = set()
    digest = _digest((_toolchain(), _described((function, signature), reached)))
    return f"{function.__module__}.{function.__name__}-{digest}", reached


def read(name: str, target: object) -> bytes | None:
    file = _file(name, target)
    for folder in _folders():
        with suppress(OSError):
            stored = (folder / file).read_bytes()
            checksum, code = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
            if _checksum(file, code) == checksum:
                return code
    return None


def write(name: str, target: object, code: bytes) -> None:
    """Store it in the first folder that takes it. A full disk costs only the cache."""
    file = _file(name, target)
    for folder in _folders():
        partial = folder / f"{file}.{os.urandom(8).hex()}"
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            try:
                partial.write_bytes(_checksum(file, code) + code)
                partial.replace(folder / file)
            finally:
                partial.unlink(missing_ok=True)
            versions = sorted(folder.glob(f"{name.rpartition('-')[0]}-*"), key=os.path.getmtime)
            for old in versions[:-_VERSIONS_KEPT]:
                old.unlink(missing_ok=True)
            return


def _file(name: str, target: object) -> str:
    return f"{name}-{_digest(target)}.kernel"


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:20]


def _checksum(file: str, code: bytes) -> bytes:
    return hashlib.sha256(file.encode() + code).digest()


def _folders() -> list[Path]:
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen)]
    users = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return [_HERE / "__pycache__", Path(users, "pioche")]


@functools.cache
def _toolchain() -> object:
    generators = hashlib.sha256(b"".join((_HERE / name).read_bytes() for name in _GENERATORS))
    numba: Any = find_spec("numba")  # Its version is in the name of a folder beside it.
    versions = sorted(path.name for path in Path(numba.origin).parents[1].glob("numba-*"))
    checks_bounds = os.environ.get("NUMBA_BOUNDSCHECK")
    return generators.digest(), versions, sys.version, np.__version__, checks_bounds


def _described(value: Any, seen: set[Any]) -> Any:
    """All that compiling `value` reads: a function's code, and the globals that it names."""
    if isinstance(value, FunctionType):
        value = getattr(value, "__wrapped__", value)
        if value in seen:
            return value.__module__, value.__qualname__
        seen.add(value)
        names = _names(value.__code__)
        found = [value.__globals__[name] for name in names if name in value.__globals__]
        for module in [each for each in found if isinstance(each, ModuleType) and each is not np]:
            found += [vars(module)[name] for name in names if name in vars(module)]
        found += [cell.cell_contents for cell in value.__closure__ or ()]
        return _described((value.__code__, value.__defaults__, vars(value), *found), seen)
    if isinstance(value, CodeType):
        parameters = value.co_varnames[: value.co_argcount]
        return value.co_code, value.co_names, parameters, _described(value.co_consts, seen)
    if isinstance(value, tuple):
        return getattr(value, "_fields", ()), [_described(each, seen) for each in value]
    if isinstance(value, np.ndarray):
        return _layout(value.dtype), value.shape, hashlib.sha256(value.tobytes()).digest()
    if isinstance(value, np.dtype):
        return _layout(value)
    if isinstance(value, type | ModuleType):
        return value.__name__, getattr(value, "_fields", ()), getattr(value, "_field_defaults", ())
    return value if isinstance(value, int | str) else re.sub(" at 0x[0-9a-fA-F]+", "", repr(value))


def _layout(dtype: Any) -> object:
    """What a dtype's `repr` says, in a tenth of the time."""
    fields = (dtype.base.fields or {}).items()
    return dtype.base.str, dtype.shape, [(name, _layout(kind), at) for name, (kind, at) in fields]


def _names(code: CodeType) -> list[str]:
    inner = [each for each in code.co_consts if isinstance(each, CodeType)]
    return [*code.co_names, *(name for each in inner for name in _names(each))]
