"""The types of kernels' arguments. mypy checks them, and the compiler lays out memory by them.

At run time an `Array` is a plain numpy array, and a `Record` is one element of such an array.
"""
# An index takes the first overload that fits, as intended.
# mypy: disable-error-code="overload-overlap"

import functools
from collections.abc import Callable, Iterator
from inspect import get_annotations
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    ClassVar,
    Generic,
    Self,
    SupportsIndex,
    TypeVar,
    cast,
    get_args,
    get_origin,
    overload,
)

import numpy as np

T = TypeVar("T")
Item = TypeVar("Item", covariant=True)

ReadOnly = Annotated[T, "read-only"]  # An argument that a kernel does not write.

_CACHE_LINE = 64


# `int`, `float` and `bool` are stored in 64, 64 and 8 bits. These are the narrower numbers.


class _Integer(int):
    if TYPE_CHECKING:  # As a field, it is read and written as any int.

        def __get__(self, record: object, owner: object) -> int: ...
        def __set__(self, record: object, value: int) -> None: ...


class Int8(_Integer):
    dtype = np.dtype(np.int8)


class Int16(_Integer):
    dtype = np.dtype(np.int16)


class Int32(_Integer):
    dtype = np.dtype(np.int32)


class UInt8(_Integer):
    dtype = np.dtype(np.uint8)


class UInt16(_Integer):
    dtype = np.dtype(np.uint16)


class UInt32(_Integer):
    dtype = np.dtype(np.uint32)


class Float32(float):
    dtype = np.dtype(np.float32)

    if TYPE_CHECKING:

        def __get__(self, record: object, owner: object) -> float: ...
        def __set__(self, record: object, value: float) -> None: ...


_Rows = slice | list[int] | np.ndarray


class Array(np.ndarray, Generic[Item]):
    """A contiguous array of one dimension."""

    dimensions = 1

    if TYPE_CHECKING:

        @overload  # type: ignore[override]
        def __getitem__(self, index: _Rows) -> Self: ...
        @overload
        def __getitem__(self: "Array[_Integer]", index: SupportsIndex) -> int: ...
        @overload
        def __getitem__(self: "Array[Float32]", index: SupportsIndex) -> float: ...
        @overload
        def __getitem__(self, index: SupportsIndex) -> Item: ...
        def __getitem__(self, index: object) -> object: ...
        def __iter__(self) -> Iterator[Item]: ...  # type: ignore[override]


class Array2(np.ndarray, Generic[Item]):
    """A contiguous array of two dimensions."""

    dimensions = 2

    if TYPE_CHECKING:

        @overload  # type: ignore[override]
        def __getitem__(self, index: _Rows) -> Self: ...
        @overload
        def __getitem__(
            self, index: int | tuple[int, _Rows] | tuple[_Rows, int]
        ) -> Array[Item]: ...
        @overload
        def __getitem__(self: "Array2[_Integer]", index: tuple[int, int]) -> int: ...
        @overload
        def __getitem__(self: "Array2[Float32]", index: tuple[int, int]) -> float: ...
        @overload
        def __getitem__(self, index: tuple[int, int]) -> Item: ...
        @overload
        def __getitem__(self, index: tuple[_Rows, _Rows]) -> Self: ...
        def __getitem__(self, index: object) -> object: ...


class Array3(np.ndarray, Generic[Item]):
    """A contiguous array of three dimensions."""

    dimensions = 3

    if TYPE_CHECKING:

        @overload  # type: ignore[override]
        def __getitem__(self, index: _Rows) -> Self: ...
        @overload
        def __getitem__(self, index: int) -> Array2[Item]: ...
        @overload
        def __getitem__(self, index: tuple[int, int]) -> Array[Item]: ...
        @overload
        def __getitem__(self: "Array3[_Integer]", index: tuple[int, int, int]) -> int: ...
        @overload
        def __getitem__(self: "Array3[Float32]", index: tuple[int, int, int]) -> float: ...
        @overload
        def __getitem__(self, index: tuple[int, int, int]) -> Item: ...
        @overload
        def __getitem__(self, index: tuple[int | _Rows, ...]) -> np.ndarray: ...
        def __getitem__(self, index: object) -> object: ...


def _stored_as(kind: Any) -> np.dtype:
    kind = getattr(kind, "__supertype__", kind)  # Of a NewType.
    if get_origin(kind) is Annotated:
        array, *shape = get_args(kind)
        if len(shape) != array.dimensions:
            raise TypeError(f"{kind} needs a length for each dimension")
        return np.dtype((dtype_of(*get_args(array)), tuple(shape)))
    if get_origin(kind):
        raise TypeError(f"A field needs a length: Annotated[{kind}, LENGTH]")
    return kind.dtype if hasattr(kind, "dtype") else _PLAIN[kind]


# How a number, a record or a field is stored.
dtype_of: Callable[[Any], np.dtype] = functools.cache(_stored_as)
_PLAIN = {int: np.dtype(np.int64), float: np.dtype(np.float64), bool: np.dtype(np.bool_)}


class _Field(property):
    def __init__(self, name: str, dtype: np.dtype) -> None:
        def write(record: np.void, value: Any) -> None:
            record[name] = value

        # Python's own numbers, since numpy's narrow ones overflow.
        plain = {"i": int, "u": int, "f": float, "b": bool}.get(dtype.kind)
        read = (lambda record: plain(record[name])) if plain else (lambda record: record[name])
        super().__init__(read, write)
        self.name = name


def _laid_out(fields: dict[str, np.dtype]) -> np.dtype:
    """The fields, aligned. numpy forgets the alignment of a record that has a class of its own."""

    def plain(dtype: np.dtype) -> np.dtype:
        if dtype.subdtype:
            return np.dtype((plain(dtype.base), dtype.shape))
        inner = [(name, plain(dtype[name])) for name in dtype.names or ()]
        return np.dtype(inner, align=True) if inner else dtype

    layout: Any = plain(np.dtype(list(fields.items())))
    offsets = [layout.fields[name][1] for name in fields]
    places = {"names": [*fields], "formats": [*fields.values()], "offsets": offsets}
    return np.dtype(cast(Any, places | {"itemsize": layout.itemsize}), align=True)


class _RecordType(type):
    def __new__(cls, name: str, bases: tuple[type, ...], body: dict[str, Any]) -> type:
        record: Any = super().__new__(cls, name, bases, body | {"__slots__": ()})
        if bases != (np.void,):
            declared = (get_annotations(base) for base in reversed(record.__mro__))
            fields = {field: dtype_of(kind) for own in declared for field, kind in own.items()}
            record.dtype = _laid_out(fields)  # Older numpy would read the base class's below.
            record.dtype = np.dtype((record, record.dtype))
            for field, dtype in fields.items():
                setattr(record, field, _Field(field, dtype))
        return record


if TYPE_CHECKING:  # mypy is not told of numpy's attributes, which would hide misspelt fields.

    class Record:
        dtype: ClassVar[np.dtype[np.void]]

else:

    class Record(np.void, metaclass=_RecordType):
        """Annotated fields, laid out as a C compiler would. A subclass adds its own at the end."""


R = TypeVar("R", bound=Record)


def new(kind: type[R]) -> R:
    """A zeroed record."""
    return np.zeros(1, kind.dtype)[0]


def new_aligned(kind: type[R]) -> R:
    """A zeroed record that starts a cache line, so that no row of weights straddles two."""
    raw = np.zeros(kind.dtype.itemsize + _CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % _CACHE_LINE
    return raw[start : start + kind.dtype.itemsize].view(kind.dtype)[0]


@overload
def zeros(kind: type[T], length: int, /) -> Array[T]: ...
@overload
def zeros(kind: type[T], rows: int, columns: int, /) -> Array2[T]: ...
@overload
def zeros(kind: type[T], planes: int, rows: int, columns: int, /) -> Array3[T]: ...
def zeros(kind: type, *shape: int) -> np.ndarray:
    return np.zeros(shape, dtype_of(kind))


def empty(kind: type[T], length: int) -> Array[T]:
    """An array that is not cleared."""
    return cast("Array[T]", np.empty(length, dtype_of(kind)))


def array_of(kind: type[T], values: object) -> Array[T]:
    """These values as an array, which is copied only if its type or layout must change."""
    return cast("Array[T]", np.ascontiguousarray(values, dtype_of(kind)))


def column(records: np.ndarray, field: T) -> Array[T]:
    """A view of one field of every record, as in `column(tables, Table.seat)`."""
    return cast("Array[T]", records[cast(_Field, field).name])
