"""From a portable LLVM module to machine code for a target, and from that into this process."""

import ctypes
import functools
import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Any, NamedTuple

import llvmlite.binding as llvm

# What kernels may call besides LLVM's own functions: every system's C library has these.
_MATHS = ("ceil", "exp", "floor", "log", "pow", "sqrt")
C_LIBRARY = {*_MATHS, *(f"{name}f" for name in _MATHS), "memcpy", "memmove", "memset"}

# A word's bits as 64 lanes. Only AVX-512 has an instruction for that, which replaces the loop.
LANES_OF_WORD = "lanes_of_word"
_WITH_MASKS = f"""
define <64 x i1> @{LANES_OF_WORD}(i64 %word) alwaysinline {{
  %lanes = bitcast i64 %word to <64 x i1>
  ret <64 x i1> %lanes
}}
"""


class Target(NamedTuple):
    triple: str
    processor: str = ""
    features: str = ""

    def machine(self) -> Any:
        llvm.initialize_all_targets()
        llvm.initialize_all_asmprinters()
        relocation = "static" if self.triple.startswith("x86") else "default"
        return llvm.Target.from_triple(self.triple).create_target_machine(
            self.processor, self.features, opt=3, reloc=relocation, jit=True
        )


@functools.cache
def host() -> Target:
    """This processor, or the one that numba's variables name."""
    processor, features = os.environ.get("NUMBA_CPU_NAME"), ""
    if processor != "generic":
        with suppress(RuntimeError):  # LLVM cannot tell on every system.
            features = llvm.get_host_cpu_features().flatten()
    features = os.environ.get("NUMBA_CPU_FEATURES", features)
    return Target(llvm.get_process_triple(), processor or llvm.get_host_cpu_name(), features)


def machine_code(bitcode: bytes, gate: str, shared: Collection[str], target: Target) -> bytes:
    """An object file of a portable module and its gate.

    `shared` names the functions that it exports, and those that it may call in other such files.
    """
    machine, module = target.machine(), llvm.parse_bitcode(bitcode)
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    for code in (gate, _WITH_MASKS * ("+avx512bw" in target.features)):
        addition = llvm.parse_assembly(code)
        addition.triple, addition.data_layout = module.triple, module.data_layout
        module.link_in(addition)
    for symbol in (*module.functions, *module.global_variables):
        if not symbol.is_declaration and symbol.name not in shared:
            symbol.linkage = "internal"
    options = llvm.create_pipeline_tuning_options(speed_level=3)
    options.loop_vectorization, options.slp_vectorization = True, False
    passes = llvm.create_pass_builder(machine, options)
    passes.getModulePassManager().run(module, passes)
    for symbol in (*module.functions, *module.global_variables):
        is_provided = symbol.name.startswith(("llvm.", "Py")) or symbol.name in {
            *C_LIBRARY,
            *shared,
        }
        if symbol.is_declaration and not is_provided:
            raise TypeError(f"A kernel cannot use {symbol.name}, which only numba provides")
    return machine.emit_object(module)


def load(files: dict[str, bytes], python_api: Iterable[str]) -> None:
    """Load object files for good. They come by their entry points, and may call each other."""
    engine = _engine()
    for name in python_api:
        llvm.add_symbol(name, ctypes.cast(ctypes.pythonapi[name], ctypes.c_void_p).value)
    for entry in [entry for entry in files if not address_of(entry)]:
        engine.add_object_file(llvm.ObjectFileRef.from_data(files[entry]))
    engine.finalize_object()
    for entry in files:
        llvm.add_symbol(entry, address_of(entry))  # For the code that numba loads itself.


def address_of(function: str) -> int:
    return _engine().get_function_address(function)


@functools.cache
def _engine() -> Any:
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), host().machine())
