"""Deals, against two independent programs."""

import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from plain_play import run

from pioche.freecell import PiocheError, Rules, deal

EDGES = [1, 617, 31999, 32001, 2**31 - 1, 2**31, 2**31 + 1, 2**32 - 1, 2**32, 2**32 + 1, 2**33 - 1]
THEIR_NAMES = {
    "freecell": "freecell",
    "bakers": "bakers_game",
    "eight-off": "eight_off",
    "seahaven": "seahaven",
    "forecell": "forecell",
}


def check_against_pysol_cards(number, game, numbering):
    pytest.importorskip("pysol_cards")
    from pysol_cards.cards import CardRenderer
    from pysol_cards.deal_game import Game
    from pysol_cards.random_base import RandomBase

    which = RandomBase.DEALS_PYSOLFC if numbering == "pysol" else RandomBase.DEALS_MS
    theirs = Game(THEIR_NAMES[game], number, which).calc_layout_string(CardRenderer(True))
    ours = str(deal(number, Rules(game), numbering=numbering))
    # They leave out Seahaven's last, empty cell.
    assert [line.rstrip(" -") for line in ours.splitlines()] == [
        line.rstrip(" -") for line in theirs.splitlines()
    ]


@pytest.mark.parametrize("numbering", ["microsoft", "pysol"])
@pytest.mark.parametrize("game", THEIR_NAMES)
def test_deals_at_the_edges_agree_with_pysol_cards(game, numbering):
    for number in EDGES:
        check_against_pysol_cards(number, game, numbering)


@pytest.mark.parametrize("number", [2**33, 2**64, 12345678901234567890, 10**20 - 1])
def test_pysolfcs_long_numbers(number):
    check_against_pysol_cards(number, "freecell", "pysol")
    assert (
        run("deal", number, "--numbering", "pysol").stdout == f"{deal(number, numbering='pysol')}\n"
    )


@settings(max_examples=200)
@given(
    st.integers(1, 2**33 - 1).filter(lambda number: number != 32000),
    st.sampled_from(list(THEIR_NAMES)),
    st.sampled_from(["microsoft", "pysol"]),
)
def test_any_deal_agrees_with_pysol_cards(number, game, numbering):
    check_against_pysol_cards(number, game, numbering)


@pytest.mark.skipif(not shutil.which("make-microsoft-freecell-board"), reason="needs fc-solve")
@pytest.mark.parametrize("number", EDGES)
def test_deals_agree_with_make_microsoft_freecell_board(number):
    theirs = subprocess.check_output(
        ["make-microsoft-freecell-board", "-t", str(number)], text=True
    )
    assert f"{deal(number)}\n" == theirs


def test_pysolfcs_own_shuffle_starts_at_32000():
    """PySolFC tests `< 32000`, though pysol-cards tests `<=`."""
    row = [str(column[0]) for column in deal(32000, numbering="pysol").columns]
    assert row[:3] == ["7S", "4D", "JS"]


def test_the_first_column_of_deal_1():
    assert str(deal(1)).startswith("JD KD 2S 4C 3S 6D 6S\n")


def test_cards_go_round_any_number_of_columns_and_fill_other_cells_from_the_first():
    assert [len(column) for column in deal(1, Rules(columns=5)).columns] == [11, 11, 10, 10, 10]
    filled = [card is not None for card in deal(1, Rules("seahaven", cells=3)).cells]
    assert filled == [True, True, False]


@pytest.mark.parametrize("number", [0, -1, 2**33, 1.5, "617", None])
def test_a_bad_deal_number_is_refused(number):
    with pytest.raises(PiocheError, match="from 1 to 8589934591"):
        deal(number)
