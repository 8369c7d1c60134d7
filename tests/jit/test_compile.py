"""All the kernels: what compiles them, what a warm start imports, and other processors."""

import importlib
import pkgutil
import subprocess
import sys

import llvmlite.binding as llvm
import numpy as np
import pytest

import pioche
from pioche.engine.jit.gate import PYTHON_API, gate_name
from pioche.engine.jit.kernel import KERNELS
from pioche.engine.jit.native import C_LIBRARY, Target

COMMAND = """
import sys
from pioche.cli.main import main
try:
    main(sys.argv[1:])
finally:
    print("Imported:", *sorted({"llvmlite", "numba"} & set(sys.modules)))
"""
COMPILED = """
from pioche.cli import warm_up
from pioche.engine.jit import kernel
kernel.prepare = lambda *kernels: print(*(kernel.KERNELS[each].entry for each in kernels))
warm_up.warm_up([])
"""
TARGETS = [
    Target("aarch64-unknown-linux-gnu"),
    Target("x86_64-pc-windows-msvc-elf"),  # llvmlite loads ELF there too.
]
SYMBOL = np.dtype([("name", "<u4"), ("kind", "<u2"), ("section", "<u2"), ("place", "<u8", 2)])


def python(program, *arguments):
    command = [sys.executable, "-c", program, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert done.returncode in (0, 1) and "Traceback" not in done.stderr, done.stderr
    return done.stdout


def every_kernel():
    for module in pkgutil.walk_packages(pioche.__path__, "pioche."):
        if module.name.startswith(("pioche.engine", "pioche.solvers", "pioche.benchmarks")):
            importlib.import_module(module.name)
    return [each for call, each in KERNELS.items() if call.__module__.startswith("pioche.")]


def symbols(code):
    """The names that an ELF file defines, and those that it needs."""
    sections = {each.name(): each.data() for each in llvm.ObjectFileRef.from_data(code).sections()}
    defined, needed = set(), set()
    for symbol in np.frombuffer(sections[b".symtab"], SYMBOL)[1:]:
        name = sections[b".strtab"][symbol["name"] :].partition(b"\0")[0].decode()
        (defined if symbol["section"] else needed).add(name)
    return defined, needed


@pytest.mark.parametrize(
    "line",
    [
        "freecell solve 617",
        "freecell solve 11982 --method fast",
        "freecell hint 617",
        "freecell rate 617",
        "freecell survey 1-40 --check --jobs 1",
        "djardin match greedy random --games 2",
        "djardin advise --table 4,10/17,2 --hand 40,90",
    ],
)
def test_a_warm_command_does_not_import_numba(line):
    assert any("numba" not in python(COMMAND, *line.split()) for _ in range(2))


def test_a_command_without_kernels_imports_no_compiler():
    assert python(COMMAND, "freecell", "deal", "617").endswith("Imported:\n")


def test_the_compile_command_knows_every_kernel():
    def names(entries):
        return {entry.partition("-")[0] for entry in entries}

    assert names(python(COMPILED).split()) == names(each.entry for each in every_kernel())


@pytest.mark.slow
def test_every_kernel_compiles_for_arm_and_windows():
    kernels = every_kernel()
    provided = {*C_LIBRARY, *PYTHON_API, *(each.entry for each in kernels)}
    for each in kernels:
        module = each.portable_module()
        for target in TARGETS:
            defined, needed = symbols(each.machine_code(module, target))
            assert {each.entry, gate_name(each.entry)} <= defined
            assert needed <= provided, (each.entry, target)
