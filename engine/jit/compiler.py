"""From a kernel to a portable LLVM module, by numba.

The module is not optimised, and has one entry point: `int32 entry(int64 *words)`. The words hold
the arguments in order: a number, a record's address, or an array's address and lengths. The result
is written over them. If the kernel raises, the entry returns 1, and the first two words hold the
address and the length of a pickle of the exception. Kernels call each other in the same way.
"""

import copy
import functools
from collections.abc import Callable, Iterator
from itertools import count
from types import SimpleNamespace
from typing import Any

import llvmlite.binding as llvm
import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, DefaultPassBuilder
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.extending import lower_builtin, overload, type_callable

from pioche.engine.jit import instructions  # noqa: F401 - importing it teaches them to numba.
from pioche.engine.jit.signature import Kind, Signature

_WORD, _STATUS = ir.IntType(64), ir.IntType(32)
_ENTRY = ir.FunctionType(_STATUS, [_WORD.as_pointer()])
_PLAIN: dict[type, Any] = {
    int: types.int64,
    float: types.float64,
    bool: types.boolean,
    type(None): types.none,
}


class _PortableLibrary(JITCodeLibrary):
    """Keeps a function as unoptimised LLVM code.

    numba would optimise and assemble it for this processor, at every level of nesting. Only here
    are its private methods overridden, which is why its version has an upper limit.
    """

    def __init__(self, codegen: Any, function: Any) -> None:
        super().__init__(codegen, function.__qualname__)
        self._is_inlined, self._callees = hasattr(function, "is_inlined"), dict[Any, None]()

    def add_ir_module(self, module: Any) -> None:
        for function in (each for each in module.functions if not each.is_declaration):
            function.linkage = function.linkage or "weak_odr"  # It may be linked twice.
            if self._is_inlined:  # numba's option would compile a helper for each kind of caller.
                function.attributes.add("alwaysinline")
        super().add_ir_module(module)

    def add_linking_library(self, library: Any) -> None:
        """Linking waits for the outermost function, and then takes each helper once."""
        self._callees |= getattr(library, "_callees", {}) | {library: None}

    def finalize(self) -> None:
        for library in self._callees:
            if isinstance(library, _PortableLibrary):
                self._final_module.link_in(library._final_module, preserve=True)
            else:
                super().add_linking_library(library)
        super().finalize()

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
    def define_pipelines(self) -> list[Any]:
        pipeline = DefaultPassBuilder.define_nopython_pipeline(self.state)
        # These serve closures and array expressions, and would take an eighth of the time.
        needless = "inline_closure_likes", "nopython_rewrites"
        pipeline.passes = [each for each in pipeline.passes if each[0].name() not in needless]
        pipeline.finalize()
        return [pipeline]

    def compile_extra(self, function: Any) -> Any:
        self.state.library = _PortableLibrary(self.state.targetctx.codegen(), function)
        return super().compile_extra(function)


_OPTIONS = {
    "pipeline_class": _PortableCompiler,
    "error_model": "numpy",  # With Python's, every division would carry a test and a raise.
    "_nrt": False,  # Nothing is allocated, so no references are counted.
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}


def teach_helper(helper: Callable[..., Any]) -> None:
    """Let compiled code call a function, which is compiled anew for each set of types."""
    overload(helper, jit_options=_OPTIONS, strict=False)(lambda *args, **keywords: helper)


def teach_kernel(
    kernel: Callable[..., Any], entry: Callable[[], str], signature: Signature
) -> None:
    """Let compiled code call a kernel through its entry point, whose name `entry` gives."""

    @functools.wraps(kernel)
    def typed(*given: Any) -> Any:
        declared = [_numba_type(kind) for kind in signature.arguments.parts]
        if all(map(_fits, given, declared)):
            return _numba_type(signature.result)(*declared)
        return None

    type_callable(kernel)(lambda context: typed)

    @lower_builtin(kernel, types.VarArg(types.Any))
    def call(context: Any, builder: Any, types_: Any, arguments: Any) -> Any:
        words = cgutils.alloca_once(builder, _WORD, signature.words)
        places = _each(builder, words)
        for argument in zip(signature.arguments.parts, types_.args, arguments, strict=True):
            _write(context, builder, *argument, places)
        function = cgutils.get_or_insert_function(builder.module, _ENTRY, entry())
        status = builder.call(function, [words])
        with builder.if_then(cgutils.is_true(builder, status), likely=False):
            exception = builder.load(builder.gep(words, [_WORD(2)]))
            pointer = builder.inttoptr(exception, builder.function.args[1].type.pointee)
            raised = SimpleNamespace(code=status, excinfoptr=pointer)
            context.call_conv.return_status_propagate(builder, raised)
        return _read(context, builder, signature.result, _each(builder, words))


def _fits(given: Any, declared: Any) -> bool:
    """numba would also convert a float to an integer."""
    if isinstance(given, types.Float) and not isinstance(declared, types.Float):
        return False
    return cpu_target.typing_context.can_convert(given, declared) is not None


@global_compiler_lock
def portable_module(function: Callable[..., Any], entry: str, signature: Signature) -> bytes:
    """A kernel and its helpers, as LLVM bitcode."""
    arguments = tuple(map(_numba_type, signature.arguments.parts))
    compiled = numba.njit(arguments, **_OPTIONS)(function).overloads[arguments]
    compiled.library.finalize()
    # numba tells LLVM that no product overflows, but those of hashes and generators wrap round.
    module = llvm.parse_assembly(compiled.library.get_llvm_str().replace(" mul nsw ", " mul "))
    module.link_in(llvm.parse_assembly(str(_entry_module(compiled, entry, signature))))
    return module.as_bitcode()


def _numba_type(kind: Kind) -> Any:
    if kind.is_tuple:
        return types.BaseTuple.from_types([*map(_numba_type, kind.parts)], kind.form)
    if kind.dtype is None:
        return _PLAIN[kind.form]
    item = numba.from_dtype(kind.dtype)
    return types.Array(item, kind.dimensions, "C", not kind.is_written) if kind.dimensions else item


def _entry_module(compiled: Any, name: str, signature: Signature) -> Any:
    context = compiled.target_context
    module = context.create_module(name)
    entry = ir.Function(module, _ENTRY, name)
    builder, [words] = ir.IRBuilder(entry.append_basic_block()), entry.args
    given = _each(builder, words)
    arguments = [_read(context, builder, kind, given) for kind in signature.arguments.parts]
    status, result = context.call_internal_no_propagate(
        builder, compiled.fndesc, compiled.signature, arguments
    )
    with builder.if_then(status.is_error, likely=False):
        exception, places = builder.load(status.excinfoptr), _each(builder, words)
        builder.store(builder.ptrtoint(builder.extract_value(exception, 0), _WORD), next(places))
        builder.store(builder.zext(builder.extract_value(exception, 1), _WORD), next(places))
        builder.store(builder.ptrtoint(status.excinfoptr, _WORD), next(places))  # For a kernel.
        builder.ret(_STATUS(1))
    returned = compiled.signature.return_type
    _write(context, builder, signature.result, returned, result, _each(builder, words))
    builder.ret(_STATUS(0))
    return module


def _each(builder: Any, words: Any) -> Iterator[Any]:
    return (builder.gep(words, [_WORD(index)]) for index in count())


def _read(context: Any, builder: Any, kind: Kind, words: Iterator[Any]) -> Any:
    type_ = _numba_type(kind)
    if kind.is_tuple:
        parts = [_read(context, builder, part, words) for part in kind.parts]
        return context.make_tuple(builder, type_, parts)
    if type_ == types.none:
        return context.get_dummy_value()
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
    elif kind.dimensions:
        array = context.make_array(type_)(context, builder, value)
        builder.store(builder.ptrtoint(array.data, _WORD), next(words))
        for length in cgutils.unpack_tuple(builder, array.shape):
            builder.store(length, next(words))
    elif kind.dtype is not None:
        builder.store(builder.ptrtoint(value, _WORD), next(words))
    elif kind.form is float and isinstance(type_, types.Number):
        number = context.cast(builder, value, type_, types.float64)
        builder.store(builder.bitcast(number, _WORD), next(words))
    elif kind.form in (int, bool) and isinstance(type_, types.Integer | types.Boolean):
        builder.store(context.cast(builder, value, type_, types.int64), next(words))
    elif not (kind.form is type(None) and type_ == types.none):
        raise TypeError(f"{kind.name} is declared as {kind.form.__name__}, but is {type_}")
