import random

import djardin_referee as referee
import pytest

from pioche import djardin
from pioche.solvers.djardin.bots import simple as greedy
from pioche.solvers.djardin.search.chains import NODES_WITHOUT_TABLE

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


def test_so_it_is_with_the_transposition_table_on_from_the_start(monkeypatch):
    choose_some = greedy._choose_some

    def as_if_long(decks, tables, hands, games, under_way, nodes, space, *rest):
        space.search["nodes"] = NODES_WITHOUT_TABLE
        return choose_some(decks, tables, hands, games, under_way, under_way * nodes, space, *rest)

    monkeypatch.setattr(greedy, "_choose_some", as_if_long)
    test_the_chain_is_the_brute_forces(300, 6)


def test_the_rule_books_hand_wins_in_one_turn():
    table = djardin.parse_table(referee.BOOK_TABLE)
    chain = djardin.longest_chain(table, referee.BOOK_HAND)
    assert tuple(sorted(card for card, _ in chain)) == referee.BOOK_HAND
    assert list(chain) == referee.first_longest_chain(dict(table), referee.BOOK_HAND, 32)


def test_a_search_that_pauses_finds_the_same_chain(monkeypatch):
    views = [djardin.deal(shuffle=shuffle).view() for shuffle in range(40)]
    whole = [djardin.longest_chain(view.table, view.hand) for view in views]
    monkeypatch.setattr(greedy, "NODES_A_CALL", 7)
    assert [djardin.longest_chain(view.table, view.hand) for view in views] == whole


def test_nothing_to_lay_and_too_much():
    table = djardin.parse_table("0 0")
    assert djardin.longest_chain(table, []) == djardin.longest_chain(table, [1]) == ()
    with pytest.raises(djardin.PiocheError, match="the limit is 62"):
        djardin.longest_chain(table, range(1, 63))
