"""`survey` and `sweep`: they check the arguments, settle the rules and open the files."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from numbers import Real
from pathlib import Path
from typing import Any

from pioche.benchmarks.surveys.deal_lists import Deals, Stated, named_files, select
from pioche.benchmarks.surveys.deciding import Deciding
from pioche.benchmarks.surveys.outputs import Columns, CsvRows, stated_columns
from pioche.benchmarks.surveys.positions import Positions, board_files
from pioche.benchmarks.surveys.summary import Survey
from pioche.benchmarks.surveys.surveys import (
    Request,
    combinations,
    run_fewest_cells,
    run_survey,
    run_sweep,
)
from pioche.engine.arguments import check_choice
from pioche.engine.errors import Message, PiocheError, Setting
from pioche.engine.freecell.board import NUMBERINGS, Board
from pioche.engine.freecell.rules import Given, Rules, chosen_rules, rules_from_json
from pioche.engine.text import shown
from pioche.files import check_outputs, optional_output
from pioche.solvers.freecell.heuristic import own_method
from pioche.solvers.freecell.registry import METHODS, Heuristic
from pioche.solvers.freecell.result import DEFAULT_MEMORY, Budget


def survey(
    deals: Deals | Iterable[Board] | None = None,
    rules: Given = None,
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
    numbering: str | None = None,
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

    `rules` and `numbering` are by default those that a file holds, or else FreeCell's.
    """
    _check_search(method, confidence)
    own, budget = own_method(heuristic, beam, Budget(max_states, max_seconds, max_memory))
    if own and (store is not None or scheduler is not None):
        setting = Setting("scheduler" if store is None else "store")
        raise PiocheError(Message("heuristic_runs_here", setting=setting))
    numbers, boards = _numbers_or_boards(deals, boards)
    _check_outputs(csv, jsonl, store=store, inputs=[*named_files(numbers), *board_files(boards)])
    positions, stated = None if boards is None else Positions(boards, rules, layout), Stated()
    if positions:
        numbers, rules = range(1, len(positions.texts) + 1), positions.rules
    selection = select(numbers, sample, seed, stated)
    rules, numbering = _rules(rules, stated), _numbering(numbering, stated)
    numbering = "boards" if positions else numbering
    work = Deciding(rules, numbering, method, budget, jsonl is not None, own, bool(check))
    with optional_output(csv) as table, optional_output(jsonl, binary=True) as lines:
        request = Request(selection, confidence, positions, table, lines, rows)
        return run_survey(
            work, request, jobs=jobs, scheduler=scheduler, store=store, progress=progress
        )


def sweep(
    deals: Deals | None = None,
    *,
    games: str | Iterable[str] | None = None,
    cells: int | Iterable[int] | None = None,
    columns: int | Iterable[int] | None = None,
    series: str | None = None,
    ranks: int | None = None,
    rows: bool = False,
    sample: int | None = None,
    seed: int = 0,
    numbering: str | None = None,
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

    `csv` is a file for a row a combination. The rest is as for `survey`.
    """
    _check_search(method, confidence)
    budget, stated = Budget(max_states, max_seconds, max_memory), Stated()
    _check_outputs(csv, store=store, inputs=named_files(deals))
    selection = select(deals, sample, seed, stated)
    given = {"game": games, "columns": columns, "cells": cells, "series": series, "ranks": ranks}
    variants = combinations(given, _rules(None, stated))
    works = [Deciding(rules, _numbering(numbering, stated), method, budget) for rules in variants]
    with optional_output(csv) as table:
        request = Request(selection, confidence, csv=table, keeps_rows=rows)
        return run_sweep(
            works, request, jobs=jobs, scheduler=scheduler, store=store, progress=progress
        )


def fewest_cells_of_range(
    deals: str, rules: Rules, numbering: str, budget: Budget, csv: str | None, **where: Any
) -> Columns:
    _check_outputs(csv, store=where["store"], inputs=[])
    work = Deciding(rules, numbering, "fast", budget)
    columns = run_fewest_cells(work, select(deals, None, 0), **where)
    with optional_output(csv) as table:
        if table:
            CsvRows(table).write(columns | stated_columns(work, len(columns["deal"])))
    return columns


def _rules(given: Given, stated: Stated) -> Rules:
    text = None if isinstance(given, Rules) else _only("rules", stated)
    return chosen_rules(given, rules_from_json(text) if text else None)


def _numbering(given: str | None, stated: Stated) -> str:
    numbering = _only("numbering", stated) or "microsoft" if given is None else given
    check_choice("numbering", numbering, NUMBERINGS)
    return numbering


def _only(column: str, stated: Stated) -> str | None:
    """The one value that this column holds in a table of deals, if the table has it."""
    if len(values := sorted(stated.get(column, ()))) > 1:
        raise PiocheError(
            f"The deals' column `{column}` holds both {shown(values[0])} and {shown(values[1])}. "
            "Survey them apart, or remove that column."
        )
    return values[0] if values else None


def _numbers_or_boards(deals: Any, boards: Any) -> tuple[Deals | None, Any]:
    """The two arguments, with boards that were given as `deals` moved to their own place."""
    if deals is not None and boards is not None:
        raise PiocheError(Message("deals_or_boards", boards=Setting("boards")))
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


def _check_search(method: str, confidence: float) -> None:
    check_choice("method", method, METHODS)
    if not (isinstance(confidence, Real) and confidence > 0 and confidence < 1):
        rule = "The confidence must be between 0 and 1, like 0.95"
        raise PiocheError(f"{rule}, not {shown(confidence)}.")
