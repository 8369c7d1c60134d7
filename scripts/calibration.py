"""Do `advise`'s chances come true? `python -m scripts.calibration RECORDS`."""

from collections.abc import Iterable, Iterator
from itertools import islice

import click
import numpy as np
from numpy.typing import NDArray

from pioche.djardin_files import read_records
from pioche.engine.djardin.game import View
from pioche.engine.djardin.positions import describe_view
from pioche.engine.djardin.record import Record
from pioche.solvers.djardin.advice import advise


def _at_a_real_table(view: View) -> View:
    """What the `advise` command is told: no history, and no card that is out of sight."""
    sizes = view.hand_sizes[view.seat + 1 :] + view.hand_sizes[: view.seat]
    return describe_view(view.table, view.hand, sizes, rules=view.rules)


def forecasts(records: Iterable[Record], with_history: bool) -> Iterator[tuple[float, float]]:
    """The best move's chance at each turn that cannot win at once, and the seat's final score."""
    for record in records:
        for turn, game in zip(record.turns, record.positions(), strict=False):
            if turn.kind == "pass":
                continue
            view = game.view() if with_history else _at_a_real_table(game.view())
            if (chance := advise(view)[0].chance) < 1:
                drawn = record.winner is None
                yield chance, 1 / len(record.hands) if drawn else float(record.winner == turn.seat)


def by_tenth(cases: NDArray[np.float64]) -> Iterator[str]:
    yield "  tenth    cases  said   won    gap   95%"
    tenths = (10 * cases[:, 0]).astype(int)
    for tenth in np.unique(tenths).tolist():
        chances, scores = 100 * cases[tenths == tenth].T
        said, won = chances.mean(), scores.mean()
        margin = 1.96 * np.sqrt(said * (100 - said) / len(scores))
        yield (
            f"{10 * tenth:3}–{10 * tenth + 10:<3} {len(scores):8,} {said:5.1f} {won:5.1f} "
            f"{won - said:+6.1f} ±{margin:4.1f}"
        )


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False))
@click.option("--games", type=click.IntRange(1), help="Use only the first games.")
@click.option(
    "--history", is_flag=True, help="Advise from the seat's whole view, as `analyse` and hints do."
)
def main(file: str, games: int | None, history: bool) -> None:
    """Set the chances for the turns of recorded games beside how those games ended."""
    cases = np.array(list(forecasts(islice(read_records(file), games), history)))
    click.echo("\n".join(by_tenth(cases.reshape(-1, 2))))


if __name__ == "__main__":
    main()
