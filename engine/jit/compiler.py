"""From a kernel to a portable LLVM module, by numba.

The module is not optimised, and has one entry point: `bool entry(int64 *words)`. The words hold
the arguments in order: a number, a record's address, or an array's address and lengths. The result
is written over them. If the kernel raises, the entry returns true, and the first two words hold
the address and the length of a pickle of the exception's class and arguments.
"""

import copy
from collections.abc import Callable, Iterator
from itertools import count
from typing import Any

import llvmlite.binding as llvm
import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import overload

from pioche.engine.jit import instructions  # noqa: F401 - importing it teaches them to numba.
from pioche.engine.jit.machine import ENTRY
from pioche.engine.jit.signature import Kind, Signature

_WORD = ir.IntType(64)
_NUMBERS: dict[type, Any] = {int: types.int64, float: types.float64, bool: types.boolean}


class _PortableLibrary(JITCodeLibrary):
    """Keeps a function as unoptimised LLVM code.

    numba would optimise and assemble it for this processor, at every level of nesting. Only here
    are its private methods overridden, which is why its version has an upper limit.
    """

    def _optimize_functions(self, module: Any) -> None:
        pass

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0

    @property
    def codegen(self) -> Any:
        # There is no machine code for numba to attach an environment to.
        codegen = copy.copy(self._codegen)
        codegen.set_env = lambda name, environment: None
        return codegen


class _PortableCompiler(Compiler):
    def compile_extra(self, function: Any) -> Any:
        codegen = self.state.targetctx.codegen()
        self.state.library = _PortableLibrary(codegen, function.__qualname__)
        return super().compile_extra(function)


_OPTIONS = {
    "pipeline_class": _PortableCompiler,
    "error_model": "numpy",  # With Python's, every division would carry a test and a raise.
    "_nrt": False,  # Nothing is allocated, so no references are counted.
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}


def teach(name: Callable[..., Any], body: Callable[..., Any], is_inlined: bool) -> None:
    """Have compiled code run `body` where it calls `name`."""
    options = _OPTIONS | {"forceinline": is_inlined}
    overload(name, jit_options=options, strict=False)(lambda *args, **keywords: body)


@global_compiler_lock
def portable_module(function: Callable[..., Any], signature: Signature) -> bytes:
    """A kernel and all that it calls, as LLVM bitcode."""
    arguments = tuple(map(_numba_type, signature.arguments.parts))
    compiled = numba.njit(arguments, **_OPTIONS)(function).overloads[arguments]
    compiled.library.finalize()
    module = llvm.parse_assembly(compiled.library.get_llvm_str())
    module.link_in(llvm.parse_assembly(str(_entry(compiled, signature))))
    return module.as_bitcode()


def _numba_type(kind: Kind) -> Any:
    if kind.is_tuple:
        return types.BaseTuple.from_types([*map(_numba_type, kind.parts)], kind.form)
    if kind.dtype is None:
        return _NUMBERS[kind.form]
    item = numba.from_dtype(kind.dtype)
    return types.Array(item, kind.dimensions, "C", not kind.is_written) if kind.dimensions else item


def _entry(compiled: Any, signature: Signature) -> Any:
    context = compiled.target_context
    module = context.create_module(ENTRY)
    entry = ir.Function(module, ir.FunctionType(ir.IntType(1), [_WORD.as_pointer()]), ENTRY)
    builder = ir.IRBuilder(entry.append_basic_block())

    def words() -> Iterator[Any]:
        return (builder.gep(entry.args[0], [_WORD(index)]) for index in count())

    given = words()
    arguments = [_read(context, builder, kind, given) for kind in signature.arguments.parts]
    status, result = context.call_internal_no_propagate(
        builder, compiled.fndesc, compiled.signature, arguments
    )
    with builder.if_then(status.is_error, likely=False):
        exception, places = builder.load(status.excinfoptr), words()
        builder.store(builder.ptrtoint(builder.extract_value(exception, 0), _WORD), next(places))
        builder.store(builder.zext(builder.extract_value(exception, 1), _WORD), next(places))
        builder.ret(cgutils.true_bit)
    _write(context, builder, signature.result, compiled.signature.return_type, result, words())
    builder.ret(cgutils.false_bit)
    return module


def _read(context: Any, builder: Any, kind: Kind, words: Iterator[Any]) -> Any:
    type_ = _numba_type(kind)
    if kind.is_tuple:
        parts = [_read(context, builder, part, words) for part in kind.parts]
        return context.make_tuple(builder, type_, parts)
    word, stored = builder.load(next(words)), context.get_value_type(type_)
    if kind.dimensions:
        array = context.make_array(type_)(context, builder)
        shape = [builder.load(next(words)) for _ in range(kind.dimensions)]
        strides = [_WORD(kind.dtype.itemsize)]
        for length in reversed(shape[1:]):
            strides.insert(0, builder.mul(strides[0], length))
        data = builder.inttoptr(word, array.data.type)
        context.populate_array(
            array, data=data, shape=shape, strides=strides, itemsize=strides[-1], meminfo=None
        )
        return array._getvalue()
    if kind.dtype is not None:
        return builder.inttoptr(word, stored)
    return builder.bitcast(word, stored) if kind.form is float else builder.trunc(word, stored)


def _write(
    context: Any, builder: Any, kind: Kind, type_: Any, value: Any, words: Iterator[Any]
) -> None:
    if kind.is_tuple and isinstance(type_, types.BaseTuple) and len(type_) == len(kind.parts):
        for part in zip(kind.parts, type_, cgutils.unpack_tuple(builder, value), strict=True):
            _write(context, builder, *part, words)
    elif kind.form is float and isinstance(type_, types.Number):
        number = context.cast(builder, value, type_, types.float64)
        builder.store(builder.bitcast(number, _WORD), next(words))
    elif kind.form in (int, bool) and isinstance(type_, types.Integer | types.Boolean):
        builder.store(context.cast(builder, value, type_, types.int64), next(words))
    elif not (kind.form is type(None) and type_ == types.none):
        raise TypeError(f"{kind.name} is declared as {kind.form.__name__}, but is {type_}")
