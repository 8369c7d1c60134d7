"""The way from Python into a kernel, as LLVM code: ctypes would take microseconds an array.

A gate is a built-in function of CPython. It checks the arguments, copies them into words, calls
the entry point without the GIL, and makes the result. It uses the stable ABIs of CPython and numpy.
"""

from collections.abc import Iterator
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir

from pioche.engine.jit.loading import ACCEPTED, DTYPE_OR_CLASS, FALSE, NONE, RAISE, REFUSE, TRUE
from pioche.engine.jit.signature import Kind, Signature

_BIT, _INT, _WORD, _FLOAT = ir.IntType(1), ir.IntType(32), ir.IntType(64), ir.DoubleType()
_OBJECT = ir.IntType(8).as_pointer()
_CONTIGUOUS, _ALIGNED, _WRITABLE = 0x1, 0x100, 0x400  # numpy's flags.
_EQUAL = 2  # CPython's Py_EQ.

# The functions of CPython that a gate calls, and what they return.
PYTHON_API = {
    "PyBytes_FromStringAndSize": _OBJECT,
    "PyErr_Occurred": _OBJECT,
    "PyEval_RestoreThread": ir.VoidType(),
    "PyEval_SaveThread": _OBJECT,
    "PyFloat_AsDouble": _FLOAT,
    "PyFloat_FromDouble": _OBJECT,
    "PyLong_AsLongLong": _WORD,
    "PyLong_FromLongLong": _OBJECT,
    "PyObject_CallObject": _OBJECT,
    "PyObject_IsInstance": _INT,
    "PyObject_IsTrue": _INT,
    "PyObject_RichCompareBool": _INT,
    "PyTuple_GetItem": _OBJECT,
    "PyTuple_New": _OBJECT,
    "PyTuple_SetItem": _INT,
    "PyTuple_Size": None,  # As wide as a pointer.
    "Py_DecRef": ir.VoidType(),
    "Py_IncRef": ir.VoidType(),
}


class Abi(NamedTuple):
    """The sizes of a pointer and of an object's head: by default, in this Python."""

    pointer_bytes: int = np.dtype(np.intp).itemsize
    head_bytes: int = object.__basicsize__


def gate_module(entry: str, signature: Signature, abi: Abi) -> str:
    """LLVM code that defines the gate to the entry point of this name."""
    return str(_Gate(entry, signature, abi).module)


def gate_name(entry: str) -> str:
    return f"{entry}.gate"


def _layout(form: type, size: Any, head_bytes: int) -> dict[str, Any]:
    """How an array or a record begins, where a `size` is as wide as a pointer."""
    start = {"head": ir.ArrayType(ir.IntType(8), head_bytes)}
    if form is not np.ndarray:
        return start | {"size": size, "data": _OBJECT, "dtype": _OBJECT, "flags": _INT}
    extent = {"dimensions": _INT, "shape": size.as_pointer(), "strides": _OBJECT}
    return start | {"data": _OBJECT, **extent, "base": _OBJECT, "dtype": _OBJECT, "flags": _INT}


class _Gate(ir.IRBuilder):
    def __init__(self, entry: str, signature: Signature, abi: Abi) -> None:
        method = ir.FunctionType(_OBJECT, [_OBJECT, _OBJECT])
        function = ir.Function(ir.Module(), method, gate_name(entry))
        super().__init__(function.append_basic_block())
        self._own, arguments = function.args
        self._size, self._head_bytes = ir.IntType(8 * abi.pointer_bytes), abi.head_bytes
        self._kinds = [kind.name for kind in signature.kinds]
        self._words = self.alloca(_WORD, signature.words)
        self._take(signature.arguments, arguments, self._each_word())

        thread = self._python("PyEval_SaveThread")
        kernel = ir.Function(self.module, ir.FunctionType(_INT, [self._words.type]), entry)
        has_raised = self.trunc(self.call(kernel, [self._words]), _BIT)
        self._python("PyEval_RestoreThread", thread)

        with self.if_then(has_raised, likely=False):
            words = self._each_word()
            start, size = self.load(next(words)), self.load(next(words))
            text = self.inttoptr(start, _OBJECT), self.trunc(size, self._size)
            pickled = self._python("PyBytes_FromStringAndSize", *text)
            self.ret(self._apply(self._shared(RAISE), [pickled]))
        self.ret(self._make(signature.result, self._each_word()))

    def _take(self, kind: Kind, value: Any, words: Iterator[Any]) -> None:
        """Check an argument, and copy it into its words."""

        def require(found: Any, expected: int) -> None:
            with self.if_then(self.icmp_signed("!=", found, found.type(expected)), likely=False):
                self._python("Py_IncRef", value)
                self.ret(self._apply(self._of(kind, REFUSE), [value]))

        require(self._python("PyObject_IsInstance", value, self._of(kind, ACCEPTED)), 1)
        if kind.is_tuple:
            require(self._python("PyTuple_Size", value), len(kind.parts))
            for index, part in enumerate(kind.parts):
                self._take(part, self._python("PyTuple_GetItem", value, self._size(index)), words)
        elif kind.dtype is None:
            self.store(self._number(kind, value), next(words))
        else:
            layout = _layout(kind.form, self._size, self._head_bytes)
            fields = self.load(
                self.bitcast(value, ir.LiteralStructType(layout.values()).as_pointer())
            )
            field = {name: self.extract_value(fields, index) for index, name in enumerate(layout)}
            flags = _WRITABLE * kind.is_written
            if kind.dimensions:
                dtypes = field["dtype"], self._of(kind, DTYPE_OR_CLASS)
                require(self._python("PyObject_RichCompareBool", *dtypes, _INT(_EQUAL)), 1)
                require(field["dimensions"], kind.dimensions)
                flags |= _CONTIGUOUS | _ALIGNED
            require(self.and_(field["flags"], _INT(flags)), flags)
            self.store(self.ptrtoint(field["data"], _WORD), next(words))
            for axis in range(kind.dimensions):
                length = self.load(self.gep(field["shape"], [_INT(axis)]))
                self.store(self.zext(length, _WORD), next(words))

    def _number(self, kind: Kind, value: Any) -> Any:
        if kind.form is bool:
            return self.zext(self._python("PyObject_IsTrue", value), _WORD)
        number = self._python(
            "PyLong_AsLongLong" if kind.form is int else "PyFloat_AsDouble", value
        )
        overflow = self.icmp_unsigned("!=", self._python("PyErr_Occurred"), _OBJECT(None))
        with self.if_then(overflow, likely=False):
            self.ret(_OBJECT(None))
        return self.bitcast(number, _WORD)

    def _make(self, kind: Kind, words: Iterator[Any]) -> Any:
        """A new reference to the result that these words hold."""
        if kind.is_tuple:
            parts = [self._make(part, words) for part in kind.parts]
            if kind.form is tuple:
                return self._tuple(parts)
            return self._apply(self._of(kind, DTYPE_OR_CLASS), parts)
        word = self.load(next(words))
        if kind.form is int:
            return self._python("PyLong_FromLongLong", word)
        if kind.form is float:
            return self._python("PyFloat_FromDouble", self.bitcast(word, _FLOAT))
        constant = self._shared(NONE)
        if kind.form is bool:
            is_true = self.icmp_signed("!=", word, _WORD(0))
            constant = self.select(is_true, self._shared(TRUE), self._shared(FALSE))
        self._python("Py_IncRef", constant)
        return constant

    def _tuple(self, items: list[Any]) -> Any:
        """It takes over the references to the items."""
        made = self._python("PyTuple_New", self._size(len(items)))
        for index, item in enumerate(items):
            self._python("PyTuple_SetItem", made, self._size(index), item)
        return made

    def _apply(self, function: Any, items: list[Any]) -> Any:
        arguments = self._tuple(items)
        result = self._python("PyObject_CallObject", function, arguments)
        self._python("Py_DecRef", arguments)
        return result

    def _of(self, kind: Kind, which: int) -> Any:
        index = 3 * self._kinds.index(kind.name) + which
        return self._python("PyTuple_GetItem", self._own, self._size(index))

    def _shared(self, which: int) -> Any:
        return self._python("PyTuple_GetItem", self._own, self._size(3 * len(self._kinds) + which))

    def _each_word(self) -> Iterator[Any]:
        return (self.gep(self._words, [_INT(index)]) for index in count())

    def _python(self, name: str, *arguments: Any) -> Any:
        kind = ir.FunctionType(PYTHON_API[name] or self._size, [each.type for each in arguments])
        function = self.module.globals.get(name) or ir.Function(self.module, kind, name)
        return self.call(function, arguments)
