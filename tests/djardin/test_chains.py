import random

import djardin_referee as referee
import numpy as np
import pytest

from pioche import djardin
from pioche.engine.djardin.packed.packing import Positions, packer_for
from pioche.engine.jit.kernel import kernel
from pioche.engine.jit.types import new
from pioche.solvers.djardin.bots import simple
from pioche.solvers.djardin.search.chains import (
    NODES_WITHOUT_TABLE,
    SMALLEST_FIRST,
    ChainSearch,
    continue_search,
    start_search,
)

pytestmark = pytest.mark.kernels


def random_position(rng, most_cards):
    """A table with gaps, often against its edge, and sometimes of a few values that repeat."""
    deck = rng.choice([djardin.Rules().deck, range(7), (0, 1, 2, 3, 4, 6, 8, 12, 100, 9999)])
    size = rng.choice([3, 4, 5, 32])
    span = range(max(1 - size // 2, -1), min(size - size // 2 + 1, 3))
    places = rng.sample([(row, column) for row in span for column in span], rng.randint(2, 7))
    tops = {at: rng.choice(deck) for at in places}
    return tops, rng.choices(deck, k=rng.randint(1, most_cards)), size


@pytest.mark.parametrize(
    ("count", "most_cards"), [(3_000, 4), (150, 6), pytest.param(2_000, 7, marks=pytest.mark.slow)]
)
def test_the_chain_is_the_brute_forces(count, most_cards):
    rng, covering = random.Random(most_cards), 0
    for _ in range(count):
        tops, hand, size = random_position(rng, most_cards)
        chain = djardin.longest_chain(djardin.Table(tops, size=size), hand)
        assert list(chain) == referee.first_longest_chain(tops, hand, size), (tops, hand, size)
        covering += any(at in tops for _, at in chain)
    assert covering > count / 20


@pytest.mark.parametrize("operations", ["+-*/", "+-", "*/", "-", "/"])
@pytest.mark.parametrize("no_cover", [False, True])
def test_the_chain_is_the_brute_forces_under_house_rules(operations, no_cover):
    rng, house = random.Random(operations), {"operations": operations, "no_cover": no_cover}
    rules, laid = djardin.Rules(**house), 0
    for _ in range(200):
        tops, hand, size = random_position(rng, 5)
        table = djardin.Table(tops, size=size, rules=rules)
        assert table.placements(hand) == referee.placements(tops, hand, size, **house)
        chain = djardin.longest_chain(table, hand)
        assert list(chain) == referee.first_longest_chain(tops, hand, size, **house)
        laid += len(chain)
    assert laid > 50


@kernel
def count_nodes(seen: Positions, search: ChainSearch, order: int, with_table: bool) -> int:
    """A whole search, with the table of positions on from its start, or never."""
    table, hand, chain = seen.tables[0], seen.hands[0], seen.moves[0]
    start_search(seen.deck, table, hand, search, 0, chain)
    search.order = order
    search.nodes = first = NODES_WITHOUT_TABLE if with_table else -(2**40)
    continue_search(seen.deck, table, hand, search, 2**30, chain)
    return search.nodes - first


def test_the_table_of_positions_saves_nodes_and_no_order_loses_a_chain():
    rng, search, nodes = random.Random(6), new(ChainSearch), {False: 0, True: 0}
    for _ in range(200):
        tops, hand, size = random_position(rng, 6)
        rules = djardin.Rules(deck=[*tops.values(), *hand, 0, 0], table_size=size)
        view = djardin.describe_view(djardin.Table(tops, size=size), hand, [1], rules=rules)
        best, seen = referee.first_longest_chain(tops, hand, size), packer_for(rules).observe(view)
        for with_table in nodes:
            nodes[with_table] += count_nodes(seen.packed, search, SMALLEST_FIRST, with_table)
            assert list(seen.packer.action(seen.moves[0]).placements) == best
        count_nodes(seen.packed, search, rng.getrandbits(62), True)
        assert seen.moves[0].size == len(best)
    assert nodes[True] < nodes[False]


def test_a_long_search_turns_the_table_on():
    table, hand = djardin.parse_table(referee.LONG_TABLE), referee.LONG_HAND[-12:]
    seen = packer_for(djardin.Rules()).observe(djardin.describe_view(table, hand))
    simple._choose_greedily(
        seen.packed, np.zeros(1, np.int64), search := new(ChainSearch), False, 2**30
    )
    nodes = search.nodes
    assert search.seen.any() and nodes < count_nodes(seen.packed, search, SMALLEST_FIRST, False)


def test_the_rule_books_hand_wins_in_one_turn():
    table = djardin.parse_table(referee.BOOK_TABLE)
    chain = djardin.longest_chain(table, referee.BOOK_HAND)
    assert tuple(sorted(card for card, _ in chain)) == referee.BOOK_HAND
    assert list(chain) == referee.first_longest_chain(dict(table), referee.BOOK_HAND, 32)


def test_a_search_that_pauses_finds_the_same_chain(monkeypatch):
    views = [djardin.deal(shuffle=shuffle).view() for shuffle in range(40)]
    whole = [djardin.longest_chain(view.table, view.hand) for view in views]
    monkeypatch.setattr(simple, "NODES_A_CALL", 7)
    assert [djardin.longest_chain(view.table, view.hand) for view in views] == whole


def test_nothing_to_lay_and_too_much():
    table = djardin.parse_table("0 0")
    assert djardin.longest_chain(table, []) == djardin.longest_chain(table, [1]) == ()
    with pytest.raises(djardin.PiocheError, match="the limit is 62"):
        djardin.longest_chain(table, range(1, 63))
