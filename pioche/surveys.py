"""Running a survey, a sweep of several rules, or a search for each deal's fewest cells."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from itertools import chain, islice, product
from numbers import Real
from pathlib import Path
from typing import IO, Any

import numpy as np

from pioche.benchmarks.runner import BLOCK, Runner
from pioche.benchmarks.surveys.deal_lists import Deals, Selection, Stated, named_files, select
from pioche.benchmarks.surveys.deciding import Deciding
from pioche.benchmarks.surveys.outputs import (
    Columns,
    CsvRows,
    JsonLines,
    columns_of,
    stated_columns,
)
from pioche.benchmarks.surveys.positions import Positions, board_files
from pioche.benchmarks.surveys.summary import Survey, Tally
from pioche.engine.arguments import check_choice, is_among, is_whole
from pioche.engine.errors import Message, PiocheError, Setting
from pioche.engine.freecell.board import NUMBERINGS, Board
from pioche.engine.freecell.rules import (
    GAMES,
    Given,
    Rules,
    chosen_rules,
    dealt_cells,
    rules_from_json,
)
from pioche.engine.text import shown
from pioche.files import check_outputs, optional_output
from pioche.solvers.freecell.analysis import NO_WIN, narrow
from pioche.solvers.freecell.heuristic import own_method
from pioche.solvers.freecell.registry import METHODS, Heuristic
from pioche.solvers.freecell.result import DEFAULT_MEMORY, Budget

MOST_FEWEST = 1_000_000  # Deals whose fewest cells one run finds. Each is kept and listed.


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
    settings = _settings(work) | ({"boards": positions.digest()} if positions else {})
    where: dict[str, Any] = {"jobs": jobs, "scheduler": scheduler, "store": store}
    with (
        optional_output(csv) as table,
        optional_output(jsonl, binary=True) as lines,
        Runner("survey", settings, progress=progress, **where) as runner,
    ):
        request = _Request(selection, confidence, positions, table, lines, rows)
        return (_beside_baseline if own else _survey)(runner, work, request)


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
    variants = _combinations(given, _rules(None, stated))
    works = [Deciding(rules, _numbering(numbering, stated), method, budget) for rules in variants]
    # A relaxed game's series limit is its own, so any other game's is the one that was asked for.
    first = min(works, key=lambda work: work.rules.relaxed)
    settings = _settings(first, "game", "cells", "columns")
    where: dict[str, Any] = {"jobs": jobs, "scheduler": scheduler, "store": store}
    request, surveys = _Request(selection, confidence, keeps_rows=rows), []
    with (
        optional_output(csv) as file,
        Runner("sweep", settings, progress=progress, **where) as runner,
    ):
        table = file and CsvRows(file)
        for work in works:
            part = "{game} cells={cells} columns={columns}".format(**vars(work.rules))
            surveys.append(_survey(runner, work, request, part))
            if table:
                table.write(_sweep_row(surveys[-1]))
    return tuple(surveys)


def fewest_cells_of_range(
    deals: str, rules: Rules, numbering: str, budget: Budget, csv: str | None, **where: Any
) -> Columns:
    """For each deal, the fields of `FewestCells`. `where` is the options of `Runner`."""
    _check_outputs(csv, store=where["store"], inputs=[])
    work, selection = Deciding(rules, numbering, "fast", budget), select(deals, None, 0)
    if selection.size > MOST_FEWEST:
        raise PiocheError(f"The fewest cells are found for up to {MOST_FEWEST:,} deals at a time.")
    numbers = np.concatenate(list(selection.blocks()))
    with Runner("fewest-cells", _settings(work, "cells"), **where) as runner:

        def decide(cells: int, which: np.ndarray) -> np.ndarray:
            blocks = np.split(numbers[which], range(BLOCK, len(which), BLOCK))
            deciding = replace(work, rules=replace(rules, cells=cells))
            chunks = runner.run(deciding, blocks, total=len(which), part=f"cells={cells}")
            return np.concatenate([rows["verdict"] for _, rows in chunks])

        fewest, lower = narrow(len(numbers), rules.cells, len(dealt_cells(rules)), decide)
    columns = {
        "deal": numbers.tolist(),
        "cells": [None if cells == NO_WIN else cells for cells in fewest.tolist()],
        "lower_bound": lower.tolist(),
        "proved": (fewest == lower).tolist(),
    }
    with optional_output(csv) as table:
        if table:
            CsvRows(table).write(columns | stated_columns(work, len(numbers)))
    return columns


@dataclass(frozen=True)
class _Request:
    """What a survey covers, and where its rows go."""

    selection: Selection
    confidence: float
    positions: Positions | None = None  # If given, the selection is of their numbers.
    csv: IO[str] | None = None
    jsonl: IO[bytes] | None = None
    keeps_rows: bool = False


def _beside_baseline(runner: Runner, work: Deciding, request: _Request) -> Survey:
    """Survey the deals with our own method and then with the user's heuristic, and compare."""
    ours = replace(work, own_method=None, needs_solutions=False)
    unwritten = replace(request, csv=None, jsonl=None, keeps_rows=True)
    baseline = _survey(runner, ours, unwritten, work.method)
    found = _survey(runner, work, replace(request, keeps_rows=True), work.name, baseline.rows)
    rows = found.rows or {}
    pairs = zip(rows["moves"], rows["baseline_moves"], strict=True)
    both = [pair for pair in pairs if None not in pair]
    return replace(
        found,
        baseline=replace(baseline, rows=None),
        both_solved=len(both),
        both_moves=tuple(np.mean(both, axis=0).tolist()) if both else None,
        rows=rows if request.keeps_rows else None,
    )


def _survey(
    runner: Runner,
    work: Deciding,
    request: _Request,
    part: str = "",
    baseline: Columns | None = None,
) -> Survey:
    """Tally the rows and write them. `baseline` has those of our method, beside a heuristic."""
    selection, positions = request.selection, request.positions
    table = request.csv and CsvRows(request.csv)
    lines = request.jsonl and JsonLines(request.jsonl, work, positions)
    kept: Columns = defaultdict(list)
    tally, inputs = Tally(), positions.openings if positions else None
    chunks = runner.run(work, selection.blocks(), total=selection.size, part=part, inputs=inputs)
    for numbers, rows in chunks:
        tally.add(numbers, rows)
        if lines:
            lines.write(numbers, rows)
        if table or request.keeps_rows:
            columns = columns_of(numbers, rows, work, positions)
            if baseline:
                done = len(kept["deal"])
                for name in "verdict", "moves", "states":
                    columns[f"baseline_{name}"] = baseline[name][done : done + len(rows)]
            columns |= stated_columns(work, len(rows))
            if table:
                table.write(columns)
            for name in columns if request.keeps_rows else ():
                kept[name] += columns[name]
    found = tally.survey(work.rules, work.numbering, work.name, request.confidence)
    listed = *found.impossible_deals, *found.undecided_deals, *(h.deal for h in found.hardest)
    files = {n: positions.files[n - 1] for n in listed} if positions and positions.files else None
    return replace(found, files=files, rows=dict(kept) or None)


def _sweep_row(found: Survey) -> Columns:
    low, high = found.interval
    values = vars(found) | asdict(found.rules) | {"low": low, "high": high}
    proofs = "proved,unproved," * (found.method == "optimal")
    header = f"game,cells,columns,deals,solved,impossible,undecided,rate,low,high,{proofs}"
    return {name: [values[name]] for name in f"{header}mean_moves,series,ranks".split(",")}


def _settings(work: Deciding, *varied: str) -> dict[str, Any]:
    """What a store must have been made with: the method, and the rules that do not vary."""
    fixed = {name: value for name, value in vars(work.rules).items() if name not in varied}
    return {**fixed, "numbering": work.numbering, "method": work.method}


# The arguments.


def _combinations(given: dict[str, Any], stated: Rules) -> list[Rules]:
    """The rules of a sweep. `given` has for each option a value, several, or None."""
    choices = {
        name: choice if isinstance(choice, Iterable) and not isinstance(choice, str) else [choice]
        for name, choice in given.items()
    }
    found, refusals = [], []
    for values in product(*choices.values()):
        options = {n: value for n, value in zip(choices, values, strict=True) if value is not None}
        try:
            found.append(chosen_rules(options, stated))
        except PiocheError as error:
            game = options.get("game", stated.game)
            # A game that deals cards to its cells has no place in a sweep's lower numbers.
            dealt = len(GAMES[game].dealt_cells) if is_among(game, GAMES) else 0
            if not is_whole(options.get("cells"), 0, dealt - 1):
                raise
            refusals.append(str(error))
    if not found:
        raise PiocheError(refusals[0] if refusals else "There are no rules to sweep over.")
    for refusal in dict.fromkeys(refusals):
        logging.getLogger("pioche").info(f"Left out: {refusal}")
    return list(dict.fromkeys(found))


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
