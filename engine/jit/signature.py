"""A kernel's one signature, read from its annotations."""

from collections.abc import Callable, Iterator
from inspect import get_annotations
from typing import Annotated, Any, NamedTuple, NoReturn, get_args, get_origin

import numpy as np

from pioche.engine.jit.types import Array, Array2, Array3, Record, dtype_of

_NUMBERS: dict[type, tuple[type, ...]] = {
    int: (int, np.integer),
    float: (float, int, np.floating, np.integer),
    bool: (bool, np.bool_),
}


class Kind(NamedTuple):
    """The type of an argument or a result: a number, a record, an array, or a tuple of `parts`."""

    name: str
    form: type
    dtype: Any = None  # Of a record or an array.
    dimensions: int = 0
    is_written: bool = True
    parts: tuple["Kind", ...] = ()

    @property
    def is_tuple(self) -> bool:
        return issubclass(self.form, tuple)

    @property
    def accepted(self) -> tuple[type, ...]:
        return _NUMBERS.get(self.form, (self.form,))

    @property
    def words(self) -> int:
        """Its size at a C entry point: one for a number or an address, and one for each length."""
        return sum(part.words for part in self.parts) if self.is_tuple else 1 + self.dimensions

    def walk(self) -> Iterator["Kind"]:
        yield self
        for part in self.parts:
            yield from part.walk()

    def refuse(self, value: Any) -> NoReturn:
        wanted, given = self.form.__name__, type(value).__name__
        if isinstance(value, tuple) and issubclass(type(value), self.form):
            raise TypeError(f"{self.name} takes {len(self.parts)} values, not {len(value)}")
        if self.dimensions:
            wanted = f"contiguous {self.dimensions}-D array of {self.dtype.type.__name__}"
        if isinstance(value, np.ndarray):
            given = f"{value.ndim}-D array of {value.dtype.type.__name__}"
            given = given if value.flags.c_contiguous else f"strided {given}"
            given = given if value.flags.aligned else f"misaligned {given}"
        if (
            self.is_written
            and isinstance(value, np.ndarray | np.void)
            and not value.flags.writeable
        ):
            given = f"read-only {given}"
        raise TypeError(f"{self.name}: expected {wanted}, got {given}")


class Signature(NamedTuple):
    arguments: Kind  # A tuple.
    result: Kind

    @property
    def words(self) -> int:
        return max(self.arguments.words, self.result.words, 3)  # An exception takes three.

    @property
    def kinds(self) -> list[Kind]:
        return [*self.arguments.walk(), *self.result.walk()]


def signature_of(function: Callable[..., Any]) -> Signature:
    declared, code, name = get_annotations(function), function.__code__, function.__name__
    names = [*code.co_varnames[: code.co_argcount], "return"]
    *arguments, result = (_kind(f"{name}.{each}", declared.get(each, Any)) for each in names)
    if any(kind.dtype is not None for kind in result.walk()):
        raise TypeError(f"{name} may return only numbers")
    return Signature(Kind(name, tuple, parts=tuple(arguments)), result)


def _kind(name: str, declared: Any, is_written: bool = True) -> Kind:
    declared = getattr(declared, "__supertype__", declared)  # Of a NewType.
    form, inner = get_origin(declared) or declared, get_args(declared)
    if form is Annotated:
        return _kind(name, inner[0], is_written and "read-only" not in inner)
    if form is None:
        return Kind(name, type(None))
    if form in _NUMBERS:
        return Kind(name, form)
    if form in (Array, Array2, Array3) and inner:
        return Kind(name, np.ndarray, dtype_of(*inner), form.dimensions, is_written)
    if isinstance(form, type) and issubclass(form, Record):
        return Kind(name, form, form.dtype, 0, is_written)
    if isinstance(form, type) and issubclass(form, tuple):
        fields = enumerate(inner) if form is tuple else get_annotations(form).items()
        parts = (_kind(f"{name}.{field}", each, is_written) for field, each in fields)
        return Kind(name, form, parts=tuple(parts))
    raise TypeError(f"{name} needs one of the types that kernels take, not {declared}")
