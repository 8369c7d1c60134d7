"""Positions of real games, typed as the screen shows them: the cells and foundations unlabelled."""

import random
import re
from contextlib import suppress
from itertools import zip_longest

import pytest
from plain_play import random_game

from pioche.freecell import FOUNDATION, Board, PiocheError, deal

FORMS = ["columns", "dashes", "colons", "blanks", "aligned", "wide", "dotted", "fields"]


def positions(rng, games):
    for _ in range(games):
        board = deal(rng.randrange(1, 10**6))
        if rng.random() < 0.5:
            moves = random_game(board, 40, rng.random())
        else:  # Random play seldom empties a column, so start late, from columns that could be.
            board, moves = late_position(board, rng), []
        for count in {len(moves), rng.randint(0, len(moves))}:
            yield board.play(*moves[:count])


def late_position(board, rng):
    height = rng.randint(1, 9)
    homes = [height + rng.randint(-1, 1) for _ in range(4)]
    cards = [card for column in board.columns for card in column if card.rank >= homes[card.suit]]
    cells = rng.sample([cards.pop() if rng.random() < 0.5 else None for _ in range(4)], 4)
    columns = [[] for _ in range(8)]
    in_use = rng.sample(columns, min(8, len(cards) // 6 + rng.randint(1, 2)))
    for card in cards:
        rng.choice([column for column in in_use if len(column) < 6] or [[]]).append(card)
    if sum(map(len, columns)) < len(cards):
        return board
    board = Board(columns, cells, homes)
    return board.play(*random_game(board, rng.randrange(4), rng.random()))


def spelled(cards, gap="", between=" "):
    return between.join(str(card or gap) for card in cards if card or gap)


def tableau(board, form):
    columns, rows = list(map(spelled, board.columns)), list(zip_longest(*board.columns))
    return {
        "columns": [column for column in columns if column],
        "dashes": [column or "-" for column in columns],
        "colons": [f": {column}" for column in columns],
        "blanks": columns,
        "aligned": [spelled(row, "  ").rstrip() for row in rows],
        "wide": [spelled(row, "  ", "  ").rstrip() for row in rows],
        "dotted": [spelled(row, "-") for row in rows],
        "fields": [spelled(row, " ", ",").replace(" ", "") for row in rows],
    }[form]


def screen_text(board, form, rng):
    gap = rng.choice(["", "", "-", "--"])
    tops = {card.suit: card for card in board.cards_at(FOUNDATION)}
    cells, homes = spelled(board.cells, gap), spelled(map(tops.get, range(4)), gap)
    unlabelled = (
        [cells],
        [f"{cells} {homes}"],
        [f"{homes}   {cells}"],
        [cells, homes],
        [homes, cells],
    )
    half_labelled = [f"Home: {homes or 0}", cells], [f"Cells: {cells or 0}", homes]
    top = rng.choice(unlabelled + half_labelled)
    top, apart = [line for line in top if line.strip()], rng.choice([[], [""]])
    body = tableau(board, form)
    return "\n".join(rng.choice([top + apart + body, body + apart + top]))


def is_ordinary(text, board):
    """Whether the text is just how a position that play can reach is typed, with no cells."""
    is_reachable = all(
        card.rank + 1 == parent.rank and card.is_red != parent.is_red
        for index, column in enumerate(board.columns)
        for parent, card in zip(column[5 + (index < 4) :], column[6 + (index < 4) :], strict=False)
    )
    typed = [line.split() for line in text.strip("\n").split("\n") if ":" not in line[1:]]
    whole = [form for form in FORMS if form != "columns"]  # That one leaves empty columns out.
    return is_reachable and any(
        words(tableau(board, form)) == words(map(" ".join, typed)) for form in whole
    )


def words(lines):
    return "\n".join(" ".join(line.replace("--", "-").split()) for line in lines).strip()


@pytest.mark.parametrize("form", FORMS)
def test_unlabelled_cards_join_the_columns_only_in_an_ordinary_board(form):
    rng = random.Random(form)
    for board in positions(rng, 20):
        for text in (screen_text(board, form, rng) for _ in range(4)):
            with suppress(PiocheError):
                read = Board.parse(text)
                assert same(read, board) or is_ordinary(text, read), text


def same(read, board):
    """Whether they differ at most in which cells and columns are empty."""
    return [*filter(None, read.cells + read.columns)] == [
        *filter(None, board.cells + board.columns)
    ]


@pytest.mark.parametrize("form", [form for form in FORMS if form != "columns"])
def test_an_ordinary_board_needs_no_line_for_its_empty_cells(form):
    boards = [board for board in positions(random.Random(form), 40) if not any(board.cells)]
    assert boards
    for board in boards:
        layout = "columns" if form in ("dashes", "colons", "blanks") else "rows"
        assert same(Board.parse("\n".join(tableau(board, form)), layout=layout), board)


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("KD\nKS QH JS\nKC QD JC\nQS KH QC JH TC", 1),
        ("Home: TC TD TH TS\n: KS QH JS JD\n: KC QD JC\n: QS KH QC JH\n:\n:\n:\n:\nKD", 9),
        ("Cells: KD\nKS QH JS JD\nKC QD JC\nQS KH QC JH\nTC TD TH TS", 5),
        ("KS,KC,QS,,,,,JD\nQH,QD,KH,,,,,\nJS,JC,QC,,,,,\n\nKD,JH", 5),
    ],
)
def test_the_refusal_names_the_line_and_its_remedy_works(text, line):
    with pytest.raises(PiocheError, match=f"line {line}: this line could be the cells") as refusal:
        Board.parse(text)
    remedy = re.search("add the line '(.*)'", str(refusal.value))[1]
    assert Board.parse(f"{remedy}\n{text}").cells.count(None) == 4 - text.count("Cells")
