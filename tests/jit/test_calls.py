"""What goes into a kernel, what comes out, and what is refused."""

import pickle
import sys
import threading
from typing import Annotated, NamedTuple

import numpy as np
import pytest

from pioche.engine.jit.kernel import inlined, jitted, kernel
from pioche.engine.jit.types import (
    Array,
    Array2,
    Array3,
    Float32,
    Int16,
    ReadOnly,
    Record,
    UInt8,
    column,
    new,
    new_aligned,
    zeros,
)

pytestmark = pytest.mark.kernels


class Sized(Record):
    size: UInt8


class Counter(Sized):
    total: int


class Shelf(Record):
    is_full: bool
    counter: Counter
    weight: Float32
    grid: Annotated[Array2[Int16], 2, 3]


class Space(NamedTuple):
    shelf: Shelf
    counters: Array[Counter]


class Sums(NamedTuple):
    whole: int
    part: float


@inlined
def _add(counter: Counter, amount: int) -> None:
    counter.size += 1
    counter.total += amount


@kernel
def tally(
    space: Space, cube: ReadOnly[Array3[Int16]], scale: float, flag: bool, n: int
) -> tuple[Sums, bool]:
    _add(space.shelf.counter, n)
    _add(space.counters[len(space.counters) - 1], cube[1, 2, 3])
    return Sums(space.shelf.grid[1, 2] + n, scale * space.shelf.weight), not flag


@kernel
def wait_for(flags: Array[int]) -> None:
    flags[0] = 1
    while flags[flags[2]] == 0:
        flags[flags[3]] += 1


@kernel
def positive(number: int) -> int:
    if number <= 0:
        raise ValueError("not positive")
    return number


def arguments():
    shelf = new(Shelf)
    shelf.weight, shelf.grid[1, 2] = 0.5, 7
    cube = np.arange(24, dtype=np.int16).reshape(2, 3, 4)
    return [Space(shelf, zeros(Counter, 3)), cube, 3.0, False, -(2**40)]


def read_only(array):
    array.flags.writeable = False
    return array


def test_every_kind_of_value_goes_in_and_comes_out():
    given = arguments()
    sums, flag = tally(*given)
    assert (sums.whole, sums.part, flag) == (7 - 2**40, 1.5, True) and flag is True
    assert (given[0].shelf.counter.size, given[0].shelf.counter.total) == (1, -(2**40))
    assert column(given[0].counters, Counter.total).tolist() == [0, 0, 23]


def test_numpy_numbers_and_pickled_values_are_taken():
    space, cube, *_ = pickle.loads(pickle.dumps(arguments()))
    call = pickle.loads(pickle.dumps(tally))
    assert call(space, read_only(cube), 4, np.True_, np.uint8(1)) == ((8, 2.0), False)


@pytest.mark.parametrize(
    ("index", "value", "words"),
    [
        (0, (new(Shelf), zeros(Counter, 1)), "tally.space: expected Space, got tuple"),
        (0, Space(new(Counter), zeros(Counter, 1)), "space.shelf: expected Shelf, got Counter"),
        (0, Space(new(Shelf), zeros(Shelf, 1)), "of Counter, got 1-D array of Shelf"),
        (0, Space(new(Shelf), zeros(Counter, 4)[::2]), "got strided"),
        (0, Space(new(Shelf), read_only(zeros(Counter, 1))), "got read-only 1-D"),
        (0, Space(read_only(zeros(Shelf, 1))[0], zeros(Counter, 1)), "got read-only Shelf"),
        (1, zeros(int, 2, 3, 4), "got 3-D array of int64"),
        (1, np.zeros((2, 3, 4), ">i2"), "tally.cube"),
        (1, zeros(Int16, 2, 3), "got 2-D"),
        (1, zeros(UInt8, 49)[1:].view(np.int16).reshape(2, 3, 4), "got misaligned"),
        (1, [[[0]]], "got list"),
        (2, "3", "expected float, got str"),
        (3, None, "expected bool"),
        (4, 1.0, "expected int, got float"),
    ],
)
def test_a_wrong_argument_is_refused_by_name(index, value, words):
    given = arguments()
    given[index] = value
    with pytest.raises(TypeError, match=words):
        tally(*given)


def test_a_missing_argument_and_a_huge_number_are_refused():
    with pytest.raises(TypeError, match="tally takes 5 values, not 4"):
        tally(*arguments()[:4])
    with pytest.raises(OverflowError):
        positive(2**63)


def test_calls_keep_no_references():
    given, wrong = arguments(), zeros(int, 1)
    tally(*given)
    watched = [given[0], *given[0], given[1], wrong, Sums]
    before = [sys.getrefcount(each) for each in watched]
    for _ in range(100):
        tally(*given)
        try:
            positive(wrong)
        except TypeError:
            continue
    assert [sys.getrefcount(each) for each in watched] == before


def test_a_kernel_raises_its_exception():
    with pytest.raises(ValueError, match="not positive"):
        positive(0)


def test_python_runs_beside_a_kernel():
    flags = np.array([0, 0, 1, 4, 0], np.int64)
    thread = threading.Thread(target=wait_for, args=(flags,), daemon=True)
    thread.start()
    while thread.is_alive() and not flags[0]:
        thread.join(0.01)
    flags[1] = 1
    thread.join()
    assert flags[0] == 1


def test_jitted_code_calls_kernels():
    assert jitted(lambda number: positive(number) + len(np.zeros(2)))(3) == 5


def test_records_are_laid_out_as_in_c_and_have_only_their_fields():
    assert [Shelf.dtype.fields[name][1] for name in Shelf.dtype.names] == [0, 8, 24, 28]
    shelf = new_aligned(Shelf)
    assert shelf.grid.ctypes.data % 64 == 28
    assert type(shelf.counter.size) is int
    with pytest.raises(AttributeError):
        shelf.wieght = 1


def test_a_kernel_must_return_what_it_declares_and_may_not_allocate():
    @kernel
    def half(number: int) -> int:
        return number / 2

    @kernel
    def allocate() -> int:
        return len(np.zeros(3))

    with pytest.raises(TypeError, match="declared as int, but is float64"):
        half(1)
    with pytest.raises(Exception, match="zeros"):
        allocate()


@kernel
def relay(space: Space, cube: Array3[Int16], number: int) -> tuple[Sums, bool]:
    return tally(space, cube, space.shelf.counter.size + 2, True, positive(number))


def test_kernels_call_each_other_and_pass_on_exceptions():
    space, cube, *_ = arguments()
    assert relay(space, cube, 5) == ((12, 1.0), False)
    assert space.counters[2].total == 23
    with pytest.raises(ValueError, match="not positive"):
        relay(space, cube, 0)


@kernel
def product_without_sign(word: int) -> int:
    return (((word & 0xFFFFFFFF) * 0x2545F4914F6CDD1D) & (2**63 - 1)) >> 32


def test_a_product_wraps_round():
    for word in range(1, 20):
        assert product_without_sign(word) == product_without_sign.__wrapped__(word)
