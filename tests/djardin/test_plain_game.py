from collections import Counter
from dataclasses import replace

import djardin_referee as referee
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pioche import djardin
from pioche.djardin import Exchange, IllegalMoveError, PiocheError, Play, Replace, Rules, Table
from pioche.engine.djardin.game import derive_seed, derive_seeds, lay_out

BOOK_CHAIN = [
    (40, (0, 2)),
    (50, (0, 0)),
    (5, (0, -1)),
    (19, (1, -1)),
    (36, (1, 1)),
    (24, (2, -1)),
    (14, (2, -1)),
]


def game_of(hands, square, stock=(), **options):
    cards = [*(card for hand in hands for card in hand), *square, *stock]
    return lay_out(cards, len(hands), Rules(deck=cards, hand_size=len(hands[0]), **options))


def book_game():
    return game_of([referee.BOOK_HAND, [1] * 7], [4, 10, 17, 2], [3, 6, 7, 8])


def test_the_deck_is_mathables():
    counts = Counter(Rules().deck)
    assert counts.total() == 106 and len(counts) == 46
    assert {card for card, copies in counts.items() if copies == 7} == set(range(1, 11))


def test_the_rule_books_own_sequence_wins():
    game = book_game().apply(Play(BOOK_CHAIN))
    assert (game.over, game.winner, game.points) == (True, 0, 7)


@given(st.data(), st.integers(3, 6))
def test_placements_are_the_referees(data, size):
    span = st.integers(1 - size // 2, size - size // 2)
    tops = data.draw(st.dictionaries(st.tuples(span, span), st.integers(0, 12), min_size=3))
    assert Table(tops, size=size).placements(range(25)) == referee.placements(tops, range(25), size)


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (Play([]), "at least one card"),
        (Play([(41, (0, 2))]), "does not hold 41"),
        (Play([(40, (0, 2)), (40, (0, -1))]), "too few of 40"),
        (Play([(50, (0, 2))]), "4 and 10 do not give 50"),
        (Play([(40, (2, 2))]), "no two piles are in line"),
        (Play([(40, (0, 17))]), "off the table"),
        (Exchange([]), "at least one card"),
        (Exchange([1]), "does not hold 1"),
        ("pass", "Play, Exchange or Replace"),
    ],
)
def test_an_illegal_action_says_why(action, message):
    with pytest.raises(IllegalMoveError, match=message):
        book_game().apply(action)


def test_an_exchange_draws_one_more_and_reshuffles_its_own_discards():
    game = game_of([[81, 90], [70, 72]], [1, 1, 1, 1], [5]).apply(Exchange([81, 90]))
    assert game.hands[0] == (5, 81, 90) and game.turns[0].drew[0] == 5
    assert not game.view().can_draw


def test_replacing_covers_a_pile_and_leaves_the_hand():
    drawn = book_game().apply(Replace())
    with pytest.raises(IllegalMoveError, match="no pile at"):
        drawn.cover((0, 2))
    game = drawn.cover((1, 0))
    assert (game.table[1, 0], game.hands, game.seat) == (3, book_game().hands, 1)


def test_with_nothing_to_draw_a_seat_plays_or_passes_and_a_round_of_passes_draws():
    game = game_of([[2, 2, 90], [70, 72, 80]], [1, 1, 1, 1])
    for action in Replace(), Exchange([90]):
        with pytest.raises(IllegalMoveError, match="only Play is legal"):
            game.apply(action)
    game = game.apply(Play([(2, (0, 2))])).apply(Play([(2, (1, 2))]))
    assert [turn.kind for turn in game.turns] == ["play", "pass", "play", "pass", "pass"]
    assert (game.over, game.winner, game.points) == (True, None, 0)


def test_the_turn_limit_is_a_draw():
    game = djardin.deal(rules=Rules(max_turns=1)).apply(Replace()).cover((0, 0))
    assert game.over and game.winner is None


def test_a_view_holds_no_hidden_card():
    game = djardin.deal(5, players=3)
    game = game.apply(Exchange(game.hands[0][:3]))
    other = replace(
        game,
        hands=(game.stock[:9], game.hands[1], game.stock[9:17]),
        stock=game.hands[0] + game.hands[2] + game.stock[17:],
        discards=((90, 90, 90), (), ()),
        turns=(game.turns[0]._replace(discarded=(90, 90, 90), drew=(0, 0, 0, 0)),),
    )
    assert game.view() == other.view() and game.view(0) != other.view(0)
    hidden = game.hands[0] + game.hands[2] + game.stock + game.discards[0]
    assert game.view().unseen() == tuple(sorted(hidden))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"hand_size": 13}, "from 1 to 12"),
        ({"table_size": 65}, "from 3 to 64"),
        ({"max_turns": 0}, "turn limit"),
        ({"deck": range(19)}, "too small"),
        ({"deck": range(63)}, "63 different values"),
        ({"deck": [1] * 513}, "the limit is 512"),
        ({"deck": [-1] * 30}, "from 0 to 9,999"),
    ],
)
def test_rules_have_limits(options, message):
    with pytest.raises(PiocheError, match=message):
        djardin.deal(rules=Rules(**options))


def test_a_table_draws_itself():
    table = djardin.parse_table(referee.BOOK_TABLE)
    assert " 17    2" in str(table) and table._repr_svg_().startswith("<svg")
    assert eval(repr(table)) == table


@given(st.integers(0, 2**63), st.lists(st.tuples(st.integers(0, 2**40), st.integers(0, 3))))
def test_seeds_derived_together_equal_those_derived_alone(seed, endings):
    alone = [derive_seed("bot", seed, *ending) for ending in endings]
    assert derive_seeds(("bot", seed), endings).tolist() == alone
