"""Compiled kernels on disk. A file's name holds a digest of every source that can have gone into
it, and its first bytes a checksum of the rest, so stale or damaged code is never loaded.
"""

import functools
import hashlib
import logging
import os
import pickle
import re
import sys
import uuid
from contextlib import suppress
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps

_JIT_SOURCES = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
_VERSIONS_KEPT = 8
_CHECKSUM_BYTES = hashlib.sha256().digest_size


class KernelCache(FunctionCache):
    """Takes from numba the choice of a folder, and the form of compiled code.

    numba's own cache watches only a kernel's own file, and imports the whole compiler before it
    loads anything, which doubles start-up time.
    """

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        self._function = function
        self._name = f"{function.__module__}.{function.__name__}"
        self._folder = Path(numba.config.CACHE_DIR or self.cache_path)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with suppress(OSError):
            stored = self._file(sig, target_context.codegen()).read_bytes()
            checksum, code = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
            if hashlib.sha256(code).digest() == checksum:
                return self._impl.rebuild(target_context, pickle.loads(code))
        _announce_compiling()
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        if not self._impl.check_cachable(data):
            return
        code, file = dumps(self._impl.reduce(data)), self._file(sig, data.codegen)
        partial = file.with_suffix(f".{uuid.uuid4().hex}")
        with suppress(OSError):  # A full disk costs only the cache.
            self._impl.locator.ensure_cache_path()
            others = sorted(file.parent.glob(f"{self._name}-*"), key=os.path.getmtime)
            for other in others[:-_VERSIONS_KEPT]:
                other.unlink(missing_ok=True)
            try:
                partial.write_bytes(hashlib.sha256(code).digest() + code)
                partial.replace(file)
            finally:
                partial.unlink(missing_ok=True)

    def _file(self, signature: Any, codegen: Any) -> Path:
        compiler = numba.__version__, sys.version, numba.config.BOUNDSCHECK, codegen.magic_tuple()
        variant = hashlib.sha256(f"{signature} {compiler}".encode()).hexdigest()[:16]
        sources = repr((_JIT_SOURCES, _described(self._function, set())))
        digest = hashlib.sha256(sources.encode()).hexdigest()[:16]
        return self._folder / f"{self._name}-{digest}-{variant}.kernel"


def _described(value: Any, seen: set[Any]) -> Any:
    """All that compiling `value` reads: a function's code, and the globals that it names."""
    value = getattr(value, "py_func", value)
    if isinstance(value, FunctionType):
        if value in seen:
            return value.__qualname__
        seen.add(value)
        names = _names(value.__code__)
        found = [value.__globals__[name] for name in names if name in value.__globals__]
        for module in [each for each in found if isinstance(each, ModuleType)]:
            if module.__name__.startswith("pioche"):
                found += [vars(module)[name] for name in names if name in vars(module)]
        found += [cell.cell_contents for cell in value.__closure__ or ()]
        return _described((value.__code__, value.__defaults__, *found), seen)
    if isinstance(value, CodeType):
        return value.co_code, value.co_names, _described(value.co_consts, seen)
    if isinstance(value, tuple):
        return getattr(value, "_fields", ()), [_described(each, seen) for each in value]
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tobytes()
    if isinstance(value, type | ModuleType):
        return value.__name__, getattr(value, "_fields", ())
    return re.sub(" at 0x[0-9a-fA-F]+", "", repr(value))


def _names(code: CodeType) -> list[str]:
    inner = [each for each in code.co_consts if isinstance(each, CodeType)]
    return [*code.co_names, *(name for each in inner for name in _names(each))]


@functools.cache
def _announce_compiling() -> None:
    logging.getLogger("pioche").info("Compiling for this machine; later runs start at once.")
