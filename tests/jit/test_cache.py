"""What is compiled, when, and where it is kept. Each run is a process of its own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from pioche.engine.jit import cache

HELPER = """
import numpy as np
from pioche.engine.jit.kernel import inlined, kernel
from pioche.engine.jit.types import Int16, Record
class Pair(Record):
    {fields}
TABLE = np.array([{tabled}])
@inlined
def constant():
    return {constant} + TABLE[0]
@kernel
def inner(pair: Pair) -> int:
    return constant() + pair.first
"""
ENTRY = """
from pioche.engine.jit.kernel import kernel
from pioche.engine.jit.types import Array
import helper
@kernel
def answer(pair: helper.Pair, numbers: Array[int], index: int) -> int:
    return helper.inner(pair) + numbers[index]
"""
PROGRAM = """
import logging, sys
logging.basicConfig(level="INFO")
from pioche.engine.jit.types import new, zeros
import entry, helper
pair = new(helper.Pair)
pair.first, pair.second = 100, 200
print(entry.answer(pair, zeros(int, 2)[:1], int(sys.argv[1])), "numba" in sys.modules)
"""


@pytest.fixture
def run(tmp_path):
    def run(shell="", index=0, constant=1, tabled=10, fields="first: int; second: int"):
        source = HELPER.format(constant=constant, tabled=tabled, fields=fields)
        (tmp_path / "helper.py").write_text(source)
        (tmp_path / "entry.py").write_text(ENTRY)
        environment = os.environ | {"NUMBA_CACHE_DIR": "cache", "NUMBA_BOUNDSCHECK": "0"}
        command = ["bash", "-c", shell + '\nexec "$@"', "bash", sys.executable, "-B", "-c", PROGRAM]
        done = subprocess.run(
            [*command, str(index)], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert ("Compiling" in done.stderr) == ("False" not in done.stdout)
        return done.stdout.strip() or done.stderr.splitlines()[-1]

    return run


def test_the_cache_is_used_until_something_that_a_kernel_reaches_changes(run):
    assert run() == "111 True"
    assert run() == "111 False"
    assert run(constant=2) == "112 True"
    assert run(tabled=20) == "121 True"
    assert run(fields="second: Int16; first: int") == "111 True"
    assert run() == "111 False"


def test_code_for_another_processor_or_without_bounds_checks_is_not_used(run):
    assert run(index=1) == "111 True"
    assert run("export NUMBA_CPU_NAME=generic") == "111 True"
    assert run("export NUMBA_BOUNDSCHECK=1", index=1) == "IndexError: index is out of bounds"


def test_a_full_disk_or_a_damaged_file_costs_only_time(run, tmp_path):
    assert run("ulimit -f 1") == "111 True"
    assert run() == "111 True"
    [stored] = tmp_path.glob("cache/helper.inner-*")
    code = bytearray(stored.read_bytes())
    code[len(code) // 3] ^= 1
    stored.write_bytes(code)
    assert run() == "111 True"
    assert run() == "111 False"


def test_an_install_that_cannot_be_written_keeps_its_code_with_the_user(tmp_path, monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(cache, "_HERE", Path(os.devnull))
    for version in range(20):
        cache.write(f"name-{version}", "target", b"code")
    cache.write("other-0", "target", b"more")
    assert cache.read("other-0", "target") == b"more"
    assert cache.read("other-0", "another target") is None
    assert len(list(tmp_path.glob("pioche/name-*"))) == 16
