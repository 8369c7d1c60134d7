"""The decorators that turn Python functions into machine code.

`kernel` is an entry point: Python calls it, it releases the GIL and it is cached on disk.
`inlined` and `subroutine` are its building blocks. None of them may allocate: callers pass
in every array. llvmlite is imported when a kernel is first called, and numba only to compile.
"""

import functools
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar, cast

from pioche.engine.jit import cache
from pioche.engine.jit.loading import address_in_library, open_gate
from pioche.engine.jit.signature import signature_of

if TYPE_CHECKING:
    from pioche.engine.jit.gate import Abi
    from pioche.engine.jit.native import Target

Function = TypeVar("Function", bound=Callable[..., Any])

KERNELS: dict[Callable[..., Any], "Kernel"] = {}  # By the function that `kernel` returned.
_IN_BROWSER = sys.platform == "emscripten"  # There, all the kernels come compiled.
_untaught: list[Callable[..., Any]] = []  # The kernels and helpers that numba does not know yet.
_compiler_lock, _loader_lock = threading.RLock(), threading.Lock()
_compilers: list[None] = []  # One for each compilation that is under way or waiting.
_this_thread = threading.local()


def kernel(function: Function) -> Function:
    """Compile `function` on its first call, or load it from the cache."""
    compiled = Kernel(function)

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        return compiled.call(*arguments)

    KERNELS[call] = compiled
    _untaught.append(call)
    return cast(Function, call)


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
            prepare(*_kernels_reached(cache.fingerprint(function, None)[1]))
            _teach()
            return compile_for(signature)

    dispatcher.compile = timed
    return cast(Function, dispatcher)


class Kernel:
    def __init__(self, function: Callable[..., Any]) -> None:
        self.function, self.signature = function, signature_of(function)
        self.call: Callable[..., Any] = self._first_call
        self.code, self.is_loaded = b"", False

    @functools.cached_property
    def _fingerprint(self) -> tuple[str, set[Any]]:
        return cache.fingerprint(self.function, self.signature)

    @property
    def entry(self) -> str:
        """The name of its entry point, which changes with its code."""
        return self._fingerprint[0]

    @property
    def needs(self) -> list[Callable[..., Any]]:
        """Itself, and the kernels that it calls, however indirectly."""
        return _kernels_reached(self._fingerprint[1])

    @property
    def size(self) -> int:
        """A rough measure of how long it takes to compile."""
        callees = (KERNELS[each] for each in self.needs if KERNELS[each] is not self)
        own = self._fingerprint[1].difference(*(each._fingerprint[1] for each in callees))
        return sum(len(function.__code__.co_code) for function in own)

    def find_code(self) -> bool:
        """Whether it has machine code for this processor, which may come from the cache."""
        from pioche.engine.jit.native import host

        if not self.code and (stored := cache.read(self.entry, host())):
            self.code = stored
        return bool(self.code)

    def portable_module(self) -> bytes:
        from pioche.engine.jit.compiler import portable_module

        _teach()
        return portable_module(self.function, self.entry, self.signature)

    def machine_code(
        self, portable_module: bytes, target: "Target", abi: "Abi | None" = None
    ) -> bytes:
        from pioche.engine.jit import gate, native

        way_in = gate.gate_module(self.entry, self.signature, abi or gate.Abi())
        shared = [gate.gate_name(self.entry), *(KERNELS[each].entry for each in self.needs)]
        return native.machine_code(portable_module, way_in, shared, target)

    def _first_call(self, *arguments: Any) -> Any:
        with _preparing():  # Finding what it needs takes milliseconds too.
            if _IN_BROWSER:
                self.call = open_gate(address_in_library(self.function), self.signature)
            else:
                prepare(*self.needs)
        return self.call(*arguments)


def prepare(*kernels: Callable[..., Any]) -> None:
    """Load these kernels. Those that must be compiled first are shared among the cores."""
    if _IN_BROWSER or all(KERNELS[each].is_loaded for each in kernels):
        return
    with _preparing():
        from pioche.engine.jit import gate, native

        needs = {need: KERNELS[need] for each in kernels for need in KERNELS[each].needs}
        if missing := [need for need in needs if not needs[need].find_code()]:
            from pioche.engine.jit.sharing import share

            missing.sort(key=lambda need: needs[need].size, reverse=True)
            with _compiling(), _compiler_lock:
                # Another thread may have compiled some while this one waited.
                share(_compile, [need for need in missing if not needs[need].find_code()])
        with _loader_lock:
            native.load({each.entry: each.code for each in needs.values()}, gate.PYTHON_API)
            for each in needs.values():
                if not each.is_loaded:
                    address = native.address_of(gate.gate_name(each.entry))
                    each.call, each.is_loaded = open_gate(address, each.signature), True


def _compile(function: Callable[..., Any]) -> None:
    from pioche.engine.jit.native import host

    each = KERNELS[function]
    if not each.find_code():
        each.code = each.machine_code(each.portable_module(), host())
        cache.write(each.entry, host(), each.code)


def _kernels_reached(functions: set[Any]) -> list[Callable[..., Any]]:
    return [call for call, each in list(KERNELS.items()) if each.function in functions]


def is_compiling() -> bool:
    return bool(_compilers)


def seconds_preparing() -> float:
    """How long this thread has spent compiling and loading kernels."""
    return getattr(_this_thread, "seconds", 0.0)


def _teach() -> None:
    with _compiler_lock:
        from pioche.engine.jit.compiler import teach_helper, teach_kernel

        while _untaught:
            function = _untaught.pop()
            if each := KERNELS.get(function):
                teach_kernel(function, functools.partial(getattr, each, "entry"), each.signature)
            else:
                teach_helper(function)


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
