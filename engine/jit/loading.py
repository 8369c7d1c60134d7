"""From a gate's address to a Python function. This needs neither numba nor llvmlite."""

import ctypes
import functools
import json
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from pioche.engine.jit.signature import Signature

# In a browser nothing can compile. `pioche site` puts these two files here.
LIBRARY = Path(__file__).with_name("kernels.so")
GATES = LIBRARY.with_suffix(".json")  # The library's symbols, by `kernel_name`.

_TAKES_A_TUPLE = 1  # CPython's METH_VARARGS.

# The objects that a gate needs are its `self`: three for each kind, then four for all.
ACCEPTED, DTYPE_OR_CLASS, REFUSE = range(3)
NONE, FALSE, TRUE, RAISE = range(4)


class _Definition(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("address", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    )


def open_gate(address: int, signature: Signature) -> Callable[..., Any]:
    """The function whose machine code is at this address."""
    objects: list[Any] = []
    for kind in signature.kinds:
        objects += kind.accepted, kind.dtype if kind.dimensions else kind.form, kind.refuse
    definition = _Definition(signature.arguments.name.encode(), address, _TAKES_A_TUPLE)
    own = (*objects, None, False, True, _raise, definition)  # It must outlive the function.
    prototype = ctypes.PYFUNCTYPE(
        ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p
    )
    return prototype(("PyCFunction_NewEx", ctypes.pythonapi))(ctypes.byref(definition), own, None)


def _raise(pickled: bytes) -> NoReturn:
    error, arguments, *_ = pickle.loads(pickled)
    raise error(*arguments or ())


def kernel_name(function: Callable[..., Any]) -> str:
    return f"{function.__module__}.{function.__qualname__}"


def address_in_library(function: Callable[..., Any]) -> int:
    library, gates = _library()
    return ctypes.cast(library[gates[kernel_name(function)]], ctypes.c_void_p).value or 0


@functools.cache
def _library() -> tuple[ctypes.CDLL, dict[str, str]]:
    return ctypes.CDLL(str(LIBRARY)), json.loads(GATES.read_bytes())
