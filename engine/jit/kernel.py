"""The decorators that turn Python functions into machine code.

`kernel` is an entry point: Python calls it, it releases the GIL and it is cached on disk.
`inlined` and `subroutine` are its building blocks. None of them may allocate: callers pass
in every array. llvmlite is imported when a kernel is first called, and numba only to compile.
"""

import functools
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, cast

from pioche.engine.jit import cache
from pioche.engine.jit.signature import signature_of

Function = TypeVar("Function", bound=Callable[..., Any])

KERNELS: dict[Callable[..., Any], "Kernel"] = {}  # By the function that `kernel` returned.
_untaught: list[Callable[..., Any]] = []  # What numba has not been told of yet.
_compiler_lock, _loader_lock = threading.RLock(), threading.Lock()
_compilers: list[None] = []  # One for each compilation that is under way or waiting.
_this_thread = threading.local()


def kernel(function: Function) -> Function:
    """Compile `function` on its first call, or load it from the cache."""
    try:
        compiled = Kernel(function)
    except (TypeError, KeyError, AttributeError) as error:
        from pioche.engine.jit.undeclared import Undeclared

        compiled = Undeclared(function, error, _teach, _preparing)  # type: ignore[assignment]

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        return compiled.call(*arguments)

    if isinstance(compiled, Kernel):
        KERNELS[call] = compiled
    return cast(Function, subroutine(call))


def inlined(function: Function) -> Function:
    """A helper that is copied into each kernel that calls it."""
    vars(function)["is_inlined"] = True
    return subroutine(function)


def subroutine(function: Function) -> Function:
    """A helper that kernels call; the compiler decides whether to copy it."""
    _untaught.append(function)
    return function


def jitted(function: Function) -> Function:
    """Compile, uncached, a function that calls both kernels and a user's own jitted code."""
    import numba

    dispatcher = numba.njit(nogil=True)(function)
    compile_for = dispatcher.compile

    def timed(signature: Any) -> Any:
        with _preparing():
            _teach()
            return compile_for(signature)

    dispatcher.compile = timed
    return cast(Function, dispatcher)


class Kernel:
    def __init__(self, function: Callable[..., Any]) -> None:
        self.function, self.signature = function, signature_of(function)
        self.call: Callable[..., Any] = self._first_call

    @functools.cached_property
    def key(self) -> str:
        from pioche.engine.jit.machine import host

        return cache.key_of(self.function, self.signature, host())

    def portable_module(self) -> bytes:
        _teach()
        from pioche.engine.jit.compiler import portable_module

        return portable_module(self.function, self.signature)

    def code(self) -> bytes:
        """Its machine code for this processor, from the cache or else compiled."""
        from pioche.engine.jit import gate, machine

        if code := cache.read(self.key):
            return code
        with _compiling(), _compiler_lock:
            if not (code := cache.read(self.key)):  # Another thread may have compiled it.
                way_in = gate.gate_module(self.key, machine.ENTRY, self.signature)
                code = machine.machine_code(
                    self.portable_module(), way_in, self.key, machine.host()
                )
                cache.write(self.key, code)
        return code

    def _first_call(self, *arguments: Any) -> Any:
        with _preparing():
            from pioche.engine.jit import gate, machine

            code = self.code()
            with _loader_lock:
                address = machine.load(code, self.key, gate.PYTHON_API)
            self.call = gate.open_gate(address, self.signature)
        return self.call(*arguments)


def prepare(*kernels: Callable[..., Any]) -> None:
    """Compile those of these kernels that are not cached."""
    with _preparing():
        for each in kernels:
            if each in KERNELS:
                KERNELS[each].code()


def is_compiling() -> bool:
    return bool(_compilers)


def seconds_preparing() -> float:
    """How long this thread has spent compiling and loading kernels."""
    return getattr(_this_thread, "seconds", 0.0)


def preparing(dispatcher: Any) -> Any:
    return jitted(dispatcher.py_func)


def _teach() -> None:
    with _compiler_lock:
        from pioche.engine.jit.compiler import teach

        while _untaught:
            name = _untaught.pop()
            teach(name, getattr(name, "__wrapped__", name), hasattr(name, "is_inlined"))


@contextmanager
def _preparing() -> Iterator[None]:
    start, before = time.perf_counter(), seconds_preparing()
    try:
        yield
    finally:
        _this_thread.seconds = before + time.perf_counter() - start


@contextmanager
def _compiling() -> Iterator[None]:
    _announce_compiling()
    _compilers.append(None)
    try:
        yield
    finally:
        _compilers.pop()


@functools.cache
def _announce_compiling() -> None:
    import logging

    logging.getLogger("pioche").info("Compiling for this machine; later runs start at once.")
