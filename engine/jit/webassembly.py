"""Kernels as one WebAssembly library, which Pyodide loads. Each is cached as native code is."""

import json
import subprocess
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm

from pioche.engine.jit import cache
from pioche.engine.jit.gate import Abi, gate_name
from pioche.engine.jit.kernel import KERNELS
from pioche.engine.jit.loading import GATES, LIBRARY, kernel_name
from pioche.engine.jit.native import Target
from pioche.engine.jit.sharing import share


class _Browser(Target):
    def machine(self) -> Any:
        llvm.initialize_all_targets()
        llvm.initialize_all_asmprinters()
        return llvm.Target.from_triple(self.triple).create_target_machine(
            self.processor, self.features, opt=3, reloc="pic", codemodel="default"
        )


_FEATURES = "+simd128,+bulk-memory,+sign-ext,+nontrapping-fptoint,+mutable-globals"
_TARGET = _Browser("wasm32-unknown-emscripten", "mvp", _FEATURES)
_ABI = Abi(pointer_bytes=4, head_bytes=8)


def library(kernels: Iterable[Callable[..., Any]], linker: str) -> dict[Path, bytes]:
    """The files that `loading` looks for in a browser. `linker` is LLVM's wasm-ld."""
    needs = {need: KERNELS[need] for each in kernels for need in KERNELS[each].needs}
    gates = {kernel_name(need): gate_name(each.entry) for need, each in needs.items()}
    if len(gates) < len(needs):
        raise TypeError("Two kernels have the same name")
    missing = [need for need, each in needs.items() if not cache.read(each.entry, _TARGET)]
    share(_compiled, sorted(missing, key=lambda need: needs[need].size, reverse=True))
    with tempfile.TemporaryDirectory() as folder:
        objects = {f"{name}.o": _compiled(need) for name, need in zip(gates, needs, strict=True)}
        for name, code in objects.items():
            Path(folder, name).write_bytes(code)
        options = "-shared", "--experimental-pic", "--unresolved-symbols=ignore-all", "--strip-all"
        command = [linker, *options, "--import-undefined", "-o", LIBRARY.name, *sorted(objects)]
        subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True)
        linked = Path(folder, LIBRARY.name).read_bytes()
    return {LIBRARY: linked, GATES: json.dumps(gates, sort_keys=True).encode()}


def _compiled(function: Callable[..., Any]) -> bytes:
    each = KERNELS[function]
    if not (code := cache.read(each.entry, _TARGET)):
        code = each.machine_code(each.portable_module(), _TARGET, _ABI)
        cache.write(each.entry, _TARGET, code)
    return code
