"""The LLVM code of the functions in `bits`, `members` and `vectors`."""

import functools
from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, impl_ret_untracked, iternext_impl
from numba.extending import lower_builtin, models, register_model, type_callable

from pioche.engine.jit import bits, vectors
from pioche.engine.jit.members import members
from pioche.engine.jit.native import LANES_OF_WORD
from pioche.engine.jit.vectors import LANES

_BYTE, _INT32, _WORD = ir.IntType(8), ir.IntType(32), types.int64


def _instruction(function: Callable[..., Any], signature_for: Callable[..., Any]) -> Any:
    """Decorates the generator of a function's code. `signature_for` takes the arguments' types."""
    type_callable(function)(lambda context: functools.wraps(function)(lambda *a: signature_for(*a)))
    return lower_builtin(function, types.VarArg(types.Any))


@_instruction(bits.popcount, lambda word: _WORD(_WORD))
def _popcount(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.ctpop(args[0])


@_instruction(bits.lowest_bit, lambda word: _WORD(_WORD))
def _lowest_bit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.cttz(args[0], cgutils.false_bit)


@_instruction(bits.highest_bit, lambda word: _WORD(_WORD))
def _highest_bit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.sub(args[0].type(63), builder.ctlz(args[0], cgutils.false_bit))


@_instruction(bits.shift_right, lambda word, count: _WORD(_WORD, _WORD))
def _shift_right(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.lshr(*args)


@_instruction(bits.unsigned, lambda index: types.uint64(_WORD))
def _unsigned(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return args[0]


@_instruction(bits.copy_record, lambda target, source: types.void(target, target))
def _copy_record(context: Any, builder: Any, signature: Any, args: Any) -> None:
    cgutils.raw_memmove(builder, *args, context.get_constant(_WORD, signature.args[0].size), 1)


@_instruction(bits.prefetch, lambda array, index: types.void(array, _WORD))
def _prefetch(context: Any, builder: Any, signature: Any, args: Any) -> None:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    address = builder.bitcast(builder.gep(data, [args[1]]), cgutils.voidptr_t)
    kind = ir.FunctionType(ir.VoidType(), [address.type, _INT32, _INT32, _INT32])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    for_reading, keep_close, is_data = _INT32(0), _INT32(3), _INT32(1)
    builder.call(function, [address, for_reading, keep_close, is_data])


class _Members(types.SimpleIteratorType):
    def __init__(self) -> None:
        super().__init__("members", types.uint8)  # Unsigned, so indexing needs no sign test.


@register_model(_Members)
class _MembersModel(models.StructModel):
    def __init__(self, manager: Any, type_: Any) -> None:
        super().__init__(manager, type_, [("left", types.EphemeralPointer(types.int64))])


@type_callable(members)
def _type_members(context: Any) -> Any:
    return lambda word: _Members() if word == types.int64 else None


@lower_builtin(members, types.int64)
def _start(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    iterator = context.make_helper(builder, signature.return_type)
    iterator.left = cgutils.alloca_once_value(builder, args[0])
    return impl_ret_untracked(context, builder, signature.return_type, iterator._getvalue())


@lower_builtin("iternext", _Members)
@iternext_impl(RefType.UNTRACKED)
def _step(context: Any, builder: Any, signature: Any, args: Any, result: Any) -> None:
    left = context.make_helper(builder, signature.args[0], args[0]).left
    word = builder.load(left)
    result.set_valid(builder.icmp_unsigned("!=", word, word.type(0)))
    lowest = builder.cttz(word, cgutils.false_bit)
    result.yield_(builder.trunc(lowest, context.get_value_type(types.uint8)))
    builder.store(builder.and_(word, builder.sub(word, word.type(1))), left)


def _pointers(context: Any, builder: Any, signature: Any, args: Any, *widths: int) -> Iterator[Any]:
    """The first arguments, as pointers to vectors of these widths."""
    for kind, array, width in zip(signature.args, args, widths, strict=False):
        data = context.make_array(kind)(context, builder, array).data
        yield builder.bitcast(data, ir.VectorType(data.type.pointee, width).as_pointer())


def _width(vector: Any) -> int:
    return vector.shape[-1] if isinstance(vector, types.NestedArray) else LANES


def _add(builder: Any, left: Any, right: Any) -> Any:
    if left.type.element == _BYTE:
        kind, name = (
            ir.FunctionType(left.type, [left.type] * 2),
            f"llvm.sadd.sat.v{left.type.count}i8",
        )
        return builder.call(
            cgutils.get_or_insert_function(builder.module, kind, name), [left, right]
        )
    is_integer = isinstance(left.type.element, ir.IntType)
    return builder.add(left, right) if is_integer else builder.fadd(left, right)


def _pick(builder: Any, vector: Any, lanes: Any) -> Any:
    indices = list(lanes)
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INT32, len(indices))(indices))


def _each_row(context: Any, builder: Any, table: Any, kind: Any, rows: Any) -> Iterator[Any]:
    """Emit the caller's loop body for each row that an array, a tuple or a bit set names."""
    if isinstance(kind, types.BaseTuple):
        for row, row_kind in zip(cgutils.unpack_tuple(builder, rows), kind, strict=True):
            yield builder.gep(table, [context.cast(builder, row, row_kind, types.int64)])
    elif isinstance(kind, types.Integer):
        left = cgutils.alloca_once_value(builder, rows)
        with cgutils.for_range(builder, builder.ctpop(rows)):
            word = builder.load(left)
            yield builder.gep(table, [builder.cttz(word, cgutils.false_bit)])
            builder.store(builder.and_(word, builder.sub(word, word.type(1))), left)
    else:
        array = context.make_array(kind)(context, builder, rows)
        with cgutils.for_range(builder, array.nitems) as loop:
            row = builder.load(builder.gep(array.data, [loop.index]))
            yield builder.gep(table, [builder.zext(row, loop.index.type)])


@_instruction(vectors.sum_rows, types.void)
def _sum_rows(context: Any, builder: Any, signature: Any, args: Any) -> None:
    widths = [_width(signature.args[0])] * 3
    total, start, table = _pointers(context, builder, signature, args, *widths)
    running = cgutils.alloca_once_value(builder, builder.load(start, align=1))
    for row in _each_row(context, builder, table, signature.args[3], args[3]):
        builder.store(_add(builder, builder.load(running), builder.load(row, align=1)), running)
    builder.store(builder.load(running), total, align=1)


@_instruction(vectors.add_to_rows, types.void)
def _add_to_rows(context: Any, builder: Any, signature: Any, args: Any) -> None:
    table, vector = _pointers(context, builder, signature, args, LANES, LANES)
    addend = builder.load(vector, align=1)
    for row in _each_row(context, builder, table, signature.args[2], args[2]):
        builder.store(_add(builder, builder.load(row, align=1), addend), row, align=1)


@_instruction(vectors.weigh, types.void)
def _weigh(context: Any, builder: Any, signature: Any, args: Any) -> None:
    count, width = signature.args[1].shape
    layer, rows, inputs = _pointers(context, builder, signature, args, width, width, 1)
    total = cgutils.alloca_once_value(builder, layer.type.pointee(None))
    with cgutils.for_range(builder, _INT32(count)) as loop:
        one, row = (builder.load(builder.gep(p, [loop.index]), align=4) for p in (inputs, rows))
        term = builder.fmul(_pick(builder, one, [0] * width), row)
        builder.store(builder.fadd(builder.load(total), term), total)
    builder.store(builder.load(total), layer, align=4)


@_instruction(vectors.dot, types.float32)
def _dot(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    width = _width(signature.args[0])
    pointers = _pointers(context, builder, signature, args, width, width)
    products = builder.fmul(*(builder.load(pointer, align=4) for pointer in pointers))
    terms = [builder.extract_element(products, _INT32(lane)) for lane in range(width)]
    while len(terms) > 1:  # A tree, whose additions need not wait for each other.
        terms = [*terms[2:], builder.fadd(*terms[:2])]
    return terms[0]


def _weighed_sum(builder: Any, hidden: Any, head: Any) -> Any:
    is_integer, width = isinstance(hidden.type.element, ir.IntType), hidden.type.count
    zero = hidden.type(None)
    compare = builder.icmp_signed if is_integer else builder.fcmp_ordered
    active = builder.select(compare(">", hidden, zero), hidden, zero)
    if is_integer:
        wide = ir.VectorType(_INT32, width)
        terms = builder.mul(builder.sext(active, wide), builder.sext(head, wide))
    else:
        terms = builder.fmul(active, head)
    # Adding neighbours first is the shape that becomes one multiply-add instruction.
    evens, odds = (_pick(builder, terms, range(first, width, 2)) for first in range(2))
    terms = _add(builder, evens, odds)
    while half := terms.type.count // 2:
        halves = (_pick(builder, terms, range(first, first + half)) for first in (0, half))
        terms = _add(builder, *halves)
    total = builder.extract_element(terms, _INT32(0))
    return builder.sext(total, ir.IntType(64)) if is_integer else total


def _read_out_signature(hidden: Any, head: Any) -> Any:
    return (_WORD if hidden.dtype == types.int16 else types.float32)(hidden, head)


@_instruction(vectors.read_out, _read_out_signature)
def _read_out(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    pointers = _pointers(context, builder, signature, args, *[_width(signature.args[0])] * 2)
    return _weighed_sum(builder, *(builder.load(pointer, align=1) for pointer in pointers))


@_instruction(vectors.read_rows, _WORD)
def _read_rows(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    start, table = _pointers(context, builder, signature, args, LANES, LANES)
    hidden = builder.load(start, align=1)
    for row in _each_row(context, builder, table, signature.args[2], args[2]):
        hidden = _add(builder, hidden, builder.load(row, align=1))
    zero, wide = hidden.type(None), ir.VectorType(ir.IntType(64), LANES)
    active = builder.select(builder.icmp_signed(">", hidden, zero), hidden, zero)
    # Flipping a byte's bits takes it from 255, and a sum of unsigned bytes is one instruction.
    terms = builder.zext(builder.xor(active, hidden.type([0, -1] * (LANES // 2))), wide)
    kind, name = ir.FunctionType(wide.element, [wide]), f"llvm.vector.reduce.add.v{LANES}i64"
    total = builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [terms])
    return builder.sub(total, total.type(255 * LANES // 2))


def _lanes_of_word(module: Any) -> Any:
    """The function for any processor. `native` may link a better one over it."""
    kind = ir.FunctionType(ir.VectorType(ir.IntType(1), 64), [ir.IntType(64)])
    function = cgutils.get_or_insert_function(module, kind, LANES_OF_WORD)
    if function.is_declaration:
        function.linkage = "linkonce_odr"
        function.attributes.add("alwaysinline")
        builder = ir.IRBuilder(function.append_basic_block())
        octets = builder.bitcast(function.args[0], ir.VectorType(_BYTE, 8))
        copies = _pick(builder, octets, (lane // 8 for lane in range(64)))
        own_bit = copies.type([1 << (lane % 8) for lane in range(64)])
        builder.ret(builder.icmp_signed("==", builder.and_(copies, own_bit), own_bit))
    return function


@_instruction(vectors.spread, types.void)
def _spread(context: Any, builder: Any, signature: Any, args: Any) -> None:
    vector = ir.VectorType(_BYTE, 64)
    result = vector(None)
    for bit, word in enumerate(cgutils.unpack_tuple(builder, args[1])):
        marked = builder.add(result, vector([1 << bit] * 64))
        result = builder.select(
            builder.call(_lanes_of_word(builder.module), [word]), marked, result
        )
    builder.store(result, *_pointers(context, builder, signature, args, 64), align=1)


def _places_of_lane(context: Any, builder: Any, signature: Any, args: Any) -> Iterator[Any]:
    (rows, lanes), kind = signature.args[0].shape, signature.args[0]
    data = context.make_array(kind)(context, builder, args[0]).data
    first = builder.gep(data, [args[1]], inbounds=True)
    return (builder.gep(first, [_INT32(row * lanes)], inbounds=True) for row in range(rows))


@_instruction(vectors.put_lane, lambda table, lane, words: types.void(table, _WORD, words))
def _put_lane(context: Any, builder: Any, signature: Any, args: Any) -> None:
    places = _places_of_lane(context, builder, signature, args)
    words = cgutils.unpack_tuple(builder, args[2])
    for place, word, kind in zip(places, words, signature.args[2], strict=True):
        builder.store(context.cast(builder, word, kind, _WORD), place)


def _take_lane_signature(table: Any, lane: Any, kind: Any) -> Any:
    return types.NamedUniTuple(_WORD, table.shape[0], kind.instance_class)(table, _WORD, kind)


@_instruction(vectors.take_lane, _take_lane_signature)
def _take_lane(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    words = [builder.load(place) for place in _places_of_lane(context, builder, signature, args)]
    return context.make_tuple(builder, signature.return_type, words)


@_instruction(vectors.spread_lanes, types.void)
def _spread_lanes(context: Any, builder: Any, signature: Any, args: Any) -> None:
    lanes, eights, _ = signature.args[0].shape
    codes, sets = _pointers(context, builder, signature, args, 16, 4)
    for eight, four in product(range(eights), range(lanes // 4)):
        places = (_INT32((8 * eight + row) * lanes // 4 + four) for row in range(8))
        rows = [builder.load(builder.gep(sets, [place]), align=8) for place in places]
        for index, row in enumerate(_zip_bytes(builder, _transpose_bits(builder, rows))):
            for half in range(2):
                lane = 4 * four + 2 * half + index // 4
                place = builder.gep(codes, [_INT32((lane * eights + eight) * 4 + index % 4)])
                builder.store(_pick(builder, row, range(16 * half, 16 * half + 16)), place, align=1)


def _transpose_bits(builder: Any, rows: list[Any]) -> list[Any]:
    """In each byte of eight rows, bit j of row k becomes bit k of row j."""
    kind = rows[0].type
    for gap, kept in (1, 0x55), (2, 0x33), (4, 0x0F):
        shift, mask = kind([gap] * kind.count), kind([kept * 0x0101010101010101] * kind.count)
        for low in (row for row in range(8) if not row & gap):
            unlike = builder.xor(builder.lshr(rows[low], shift), rows[low + gap])
            unlike = builder.and_(unlike, mask)
            rows[low] = builder.xor(rows[low], builder.shl(unlike, shift))
            rows[low + gap] = builder.xor(rows[low + gap], unlike)
    return rows


def _zip_bytes(builder: Any, rows: list[Any]) -> list[Any]:
    """Take a byte from each of eight rows in turn, within halves, as processors can in one step."""
    rows = [builder.bitcast(row, ir.VectorType(_BYTE, 32)) for row in rows]
    orders = [
        ir.VectorType(_INT32, 32)(
            [start + sum(parts) for parts in product((0, 16), range(8), (0, 32))]
        )
        for start in (0, 8)
    ]
    for _ in range(3):
        pairs = zip(rows[:4], rows[4:], strict=True)
        rows = [builder.shuffle_vector(*pair, order) for pair in pairs for order in orders]
    return rows
