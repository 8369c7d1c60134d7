"""Read each picture of a folder, and hold it against the board's file of the same name.

    python -m scripts.picture.measure FOLDER

Pictures are grouped by the start of their names, up to the last hyphen.
"""

import time
from collections import Counter, defaultdict
from pathlib import Path

import click

from pioche.engine.errors import PiocheError
from pioche.engine.freecell.board import Board
from pioche.engine.freecell.rules import ALL_CARDS, Card, deck_size
from pioche.solvers.freecell.board_file import decode_picture
from pioche.solvers.freecell.picture.reading import Reading, read_pixels


def places(board: Board | Reading) -> dict[Card, object]:
    """Where each card is: its column's number and its depth, in a cell, or home."""
    found: dict[Card, object] = {}
    found |= {card: "home" for card in ALL_CARDS if card.rank < board.foundations[card.suit]}
    found |= {card: "cell" for card in board.cells if card}
    for index, column in enumerate(board.columns):
        found |= {card: (index, depth) for depth, card in enumerate(column)}
    return found


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.option("--only", default="*", help="A pattern for the pictures' names.")
def main(folder: Path, only: str) -> None:
    groups: dict[str, Counter[str]] = defaultdict(Counter)
    for path in sorted(folder.glob(only)):
        if path.suffix not in (".png", ".jpg", ".webp"):
            continue
        truth = Board.parse(path.with_suffix(".txt").read_text(), layout="columns")
        cards, right, moved, start = deck_size(truth.rules), 0, False, time.process_time()
        try:
            reading = read_pixels(decode_picture(path.read_bytes(), path.name), truth.rules)
        except PiocheError as error:
            outcome, notes = "refused", [str(error)]
        else:
            right = len(places(reading).items() & places(truth).items())
            outcome = "asked" if reading.doubts else "read" if right == cards else "MISREAD"
            moved = outcome == "read" and reading.cells != truth.cells
            notes = [doubt.question for doubt in reading.doubts] + ["in other cells"] * moved
        seconds = time.process_time() - start
        print(f"{path.name}: {outcome}, {right}/{cards}, {seconds:.2f} s", *notes[:4])
        for group in path.name.rpartition("-")[0], "all":
            groups[group].update({"pictures": 1, outcome: 1, "cards": cards, "right": right})
            groups[group]["in other cells"] += moved
    for group in sorted(groups, key=lambda group: group == "all"):
        print(f"{group}:", ", ".join(f"{count} {what}" for what, count in groups[group].items()))


if __name__ == "__main__":
    main()
