"""`survey` and `sweep`: they check the arguments and open the files."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain, islice
from numbers import Real
from pathlib import Path
from typing import IO, Any

from pioche.benchmarks.surveys.deal_lists import Deals, named_files, select
from pioche.benchmarks.surveys.deciding import Deciding
from pioche.benchmarks.surveys.outputs import Columns, CsvRows
from pioche.benchmarks.surveys.positions import Positions, board_files
from pioche.benchmarks.surveys.summary import Survey
from pioche.benchmarks.surveys.surveys import (
    Request,
    combinations,
    run_fewest_cells,
    run_survey,
    run_sweep,
)
from pioche.engine.arguments import is_among
from pioche.engine.errors import Parts, PiocheError, Setting
from pioche.engine.freecell.board import NUMBERINGS, Board
from pioche.engine.freecell.rules import RANKS, Rules, given_rules
from pioche.engine.text import shown
from pioche.files import check_outputs, output_file
from pioche.solvers.freecell.heuristic import own_method
from pioche.solvers.freecell.registry import METHODS, Heuristic
from pioche.solvers.freecell.result import DEFAULT_MEMORY, Budget


def survey(
    deals: Deals | Iterable[Board] | None = None,
    rules: Rules | None = None,
    *,
    boards: str | Path | Iterable[Board] | None = None,
    layout: str | None = None,
    heuristic: Heuristic | None = None,
    beam: int | None = None,
    jsonl: str | Path | None = None,
    rows: bool = False,
    check: bool = False,
    sample: int | None = None,
    seed: int = 0,
    numbering: str = "microsoft",
    method: str = "fast",
    max_states: int | None = None,
    max_seconds: float | None = None,
    max_memory: int = DEFAULT_MEMORY,
    confidence: float = 0.95,
    csv: str | Path | None = None,
    jobs: int | None = None,
    store: str | Path | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> Survey:
    """Decide many deals, and report the share that can be won.

    `deals` is a range, numbers, text such as "1-32000,40000", or a file; `sample` draws that
    many of them, or of all numbered deals, by `seed`. The limits on states and seconds are for
    each deal; threads share `max_memory` (bytes). `csv` is a file for a row a deal, and `rows`
    keeps the same in `Survey.rows`; `jsonl` is a file for the boards and solutions too.
    `check` replays every solution and checks every proof.

    Positions of your own are `Board`s in place of `deals`, or as `boards` a JSON Lines file or a
    folder of board files. A `heuristic`, as for `solve`, is measured beside `method`.
    """
    _check_choices(numbering, method, confidence)
    budget = Budget(max_states, max_seconds, max_memory)
    own, budget = own_method(heuristic, beam, budget)
    if own and (store is not None or scheduler is not None):
        setting = Setting("scheduler" if store is None else "store")
        raise PiocheError(Parts("A heuristic runs afresh and here, so it takes no ", setting, "."))
    numbers, boards = _numbers_or_boards(deals, boards)
    _check_outputs(csv, jsonl, store=store, inputs=[*named_files(numbers), *board_files(boards)])
    positions = None if boards is None else Positions(boards, rules, layout)
    if positions:
        numbers, rules, numbering = range(1, len(positions.texts) + 1), positions.rules, "boards"
    work = Deciding(
        given_rules(rules), numbering, method, budget, jsonl is not None, own, bool(check)
    )
    request = Request(select(numbers, sample, seed), confidence, positions, keeps_rows=rows)
    where = {"jobs": jobs, "scheduler": scheduler, "store": store, "progress": progress}
    with ExitStack() as opened:
        request = replace(request, csv=_open(csv, opened), jsonl=_open(jsonl, opened, binary=True))
        return run_survey(work, request, **where)


def sweep(
    deals: Deals | None = None,
    *,
    games: str | Iterable[str] = "freecell",
    cells: int | Iterable[int] | None = None,
    columns: int | Iterable[int] | None = None,
    series: str = "cells",
    ranks: int = RANKS,
    sample: int | None = None,
    seed: int = 0,
    numbering: str = "microsoft",
    method: str = "fast",
    max_states: int | None = None,
    max_seconds: float | None = None,
    max_memory: int = DEFAULT_MEMORY,
    confidence: float = 0.95,
    csv: str | Path | None = None,
    jobs: int | None = None,
    store: str | Path | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> tuple[Survey, ...]:
    """Survey the same deals under each combination of `games`, `columns` and `cells`.

    `None` is a game's own number. `csv` is a file for a row a combination. The rest is as for
    `survey`.
    """
    _check_choices(numbering, method, confidence)
    budget = Budget(max_states, max_seconds, max_memory)
    variants = combinations(games, columns, cells, series=series, ranks=ranks)
    works = [Deciding(rules, numbering, method, budget) for rules in variants]
    request = Request(select(deals, sample, seed), confidence)
    _check_outputs(csv, store=store, inputs=named_files(deals))
    where = {"jobs": jobs, "scheduler": scheduler, "store": store, "progress": progress}
    with ExitStack() as opened:
        return run_sweep(works, request, _open(csv, opened), **where)


def fewest_cells_of_range(
    deals: str, rules: Rules, numbering: str, budget: Budget, csv: str | None, **where: Any
) -> Columns:
    _check_outputs(csv, store=where["store"], inputs=[])
    work = Deciding(rules, numbering, "fast", budget)
    columns = run_fewest_cells(work, select(deals, None, 0), **where)
    with ExitStack() as opened:
        if file := _open(csv, opened):
            CsvRows(file).write(columns)
    return columns


def _numbers_or_boards(deals: Any, boards: Any) -> tuple[Deals | None, Any]:
    """The two arguments, with boards that were given as `deals` moved to their own place."""
    if deals is not None and boards is not None:
        raise PiocheError(Parts("Give deals or ", Setting("boards"), ", not both."))
    deals, boards = ([each] if isinstance(each, Board) else each for each in (deals, boards))
    if isinstance(deals, Iterable) and not isinstance(deals, str):
        first = list(islice(deals, 1))
        deals = chain(first, deals) if isinstance(deals, Iterator) else deals
        if first and isinstance(first[0], Board):
            return None, deals
    return deals, boards


def _check_outputs(*tables: str | Path | None, store: str | Path | None, inputs: list) -> None:
    if tables.count("-") > 1:
        raise PiocheError("Only one file can go to standard output.")
    check_outputs(*(table for table in tables if table != "-"), store, inputs=inputs)


def _open(path: str | Path | None, opened: ExitStack, *, binary: bool = False) -> IO[Any] | None:
    """A table's file; "-" is standard output."""
    if path == "-":
        return sys.stdout.buffer if binary else sys.stdout
    return None if path is None else opened.enter_context(output_file(path, binary=binary))


def _check_choices(numbering: str, method: str, confidence: float) -> None:
    for name, choice, choices in ("numbering", numbering, NUMBERINGS), ("method", method, METHODS):
        if not is_among(choice, choices):
            raise PiocheError(f"Unknown {name} {shown(choice)}; choose {', '.join(choices)}.")
    if not (isinstance(confidence, Real) and confidence > 0 and confidence < 1):
        rule = "The confidence must be between 0 and 1, like 0.95"
        raise PiocheError(f"{rule}, not {shown(confidence)}.")
