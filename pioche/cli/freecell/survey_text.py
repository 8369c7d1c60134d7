"""Surveys, sweeps and the fewest cells, in words and tables."""

import math
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence

from pioche.benchmarks.surveys.summary import Survey
from pioche.cli.common import counted
from pioche.engine.freecell.rules import MAX_CELLS, RANKS
from pioche.engine.text import printable
from pioche.solvers.freecell.analysis import FewestCells

_LISTED_WHOLE, _LISTED_OF_MANY = 200, 20
_LABEL_WIDTH, _WIDTH, _BAR_WIDTH = 12, 80, 30


def survey_text(survey: Survey) -> str:
    rules = survey.rules
    ranks = f", {counted(rules.ranks, 'rank')}" * (rules.ranks < RANKS)
    title = f"{counted(survey.deals, _noun(survey))} of {rules.game}, "
    title += f"{counted(rules.cells, 'cell')}, {rules.columns} columns{ranks}"
    title += f", --series {rules.series}" * (rules.series in ("columns", "single"))
    if survey.baseline:
        return f"{title}\n\n{_side_by_side(survey, survey.baseline)}"
    lines = [
        title,
        "",
        _labelled("Solved", f"{survey.solved:,}"),
        _labelled("Impossible", _listing(survey, survey.impossible, survey.impossible_deals)),
        _labelled("Undecided", _listing(survey, survey.undecided, survey.undecided_deals)),
        *(
            _labelled("", f"A larger --max-{limit} may decide {count:,}.")
            for limit, count in survey.limits.items()
            if count
        ),
        _labelled("Rate", f"{_rate(survey)} ({_level(survey)} interval {_interval(survey)})"),
        *_checks(survey),
        *_lengths(survey),
        "",
        *_effort(survey),
    ]
    return "\n".join(lines)


def sweep_text(surveys: Sequence[Survey]) -> str:
    header = ["game", "cells", "columns", "solved", "impossible", "undecided", "rate"]
    proofs = ["proved", "unproved"] * (surveys[0].method == "optimal")
    rows = [[*header, f"{_level(surveys[0])} interval", "moves", *proofs]]
    for survey in surveys:
        rules = survey.rules
        counts = rules.cells, rules.columns, survey.solved, survey.impossible, survey.undecided
        row = [rules.game, *(f"{count:,}" for count in counts), _percent(survey.rate, survey)]
        row += [_interval(survey), "-" if survey.mean_moves is None else f"{survey.mean_moves:.2f}"]
        rows.append(row + [f"{getattr(survey, name):,}" for name in proofs])
    return _table(rows)


def _side_by_side(yours: Survey, ours: Survey) -> str:
    rows = [["", "your heuristic", f"--method {ours.method}"]]
    for verdict in "solved", "impossible", "undecided":
        rows.append([verdict.title(), *(f"{getattr(each, verdict):,}" for each in (yours, ours))])
    for label, name in ("Mean states", "mean"), ("Median states", "median"):
        rows.append([label, *(f"{getattr(each.states, name):,.0f}" for each in (yours, ours))])
    if yours.both_moves:
        label = f"Mean moves, of {yours.both_solved:,} that both solve"
        rows.append([label, *(f"{mean:.1f}" for mean in yours.both_moves)])
    return _table(rows)


def fewest_range_text(cells: Sequence[int | None], proved: Sequence[bool]) -> str:
    counts = Counter(count if sure else -1 for count, sure in zip(cells, proved, strict=True))
    labels = {count: counted(count, "cell") for count in range(MAX_CELLS + 1)}
    kinds: dict = {**labels, None: f"not even {MAX_CELLS}", -1: "undecided"}
    rows = [
        [label, f"{counts[kind]:,}", f"{counts[kind] / len(cells):.2%}"]
        for kind, label in kinds.items()
        if counts[kind]
    ]
    return _table([["fewest", "deals", "share"], *rows])


def _table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join([label.ljust(widths[0]), *map(str.rjust, others, widths[1:])])
        for label, *others in rows
    )


def fewest_text(fewest: FewestCells) -> str:
    lines = [
        f"{counted(cells, 'cell'):<8} {result.verdict:<11} {counted(result.states, 'state')}"
        + (f" (reached --max-{result.limit})" if result.verdict == "undecided" else "")
        for cells, result in fewest.results.items()
    ]
    if fewest.cells is not None and fewest.proved:
        answer = f"Fewest cells that win: {fewest.cells}."
    elif fewest.cells is not None:
        answer = f"Fewest cells that win: from {fewest.lower_bound} to {fewest.cells}."
    elif fewest.proved:
        answer = f"It cannot be won even with {MAX_CELLS} cells."
    else:
        answer = f"Undecided: no win was found with up to {MAX_CELLS} cells."
    return "\n".join([*lines, answer])


def _checks(survey: Survey) -> Iterator[str]:
    decided = survey.solved + survey.impossible
    if survey.checked == decided:
        yield _labelled("Checked", "Every solution was replayed, and every proof checked.")
    elif survey.checked is not None:
        advice = "the other stored ones need larger limits"
        yield _labelled("Checked", f"{survey.checked:,} of {decided:,} verdicts; {advice}.")


def _lengths(survey: Survey) -> Iterator[str]:
    if survey.method in ("short", "optimal") and survey.solved:
        mean = f"mean {survey.mean_moves:.2f}"
        if survey.proved is not None:
            mean += f"; {survey.proved:,} proved shortest, {survey.unproved:,} unproved"
        yield _labelled("Moves", mean)
    if survey.unproved:
        yield _labelled("", "Larger limits may shorten the unproved, and so lower the mean.")


def _effort(survey: Survey) -> Iterator[str]:
    states = survey.states
    yield _labelled(
        "States",
        f"mean {states.mean:,.0f}, median {states.median:,}, 90% within {states.p90:,}, "
        f"99% within {states.p99:,}",
    )
    width, most = len(f"{10 ** len(states.histogram):,}"), max(states.histogram)
    for decade, count in enumerate(states.histogram):
        if any(states.histogram[: decade + 1]):
            bar = "#" * round(_BAR_WIDTH * count / most)
            line = f"under {10 ** (decade + 1):<{width},} {count:>{len(f'{most:,}') + 1},} {bar}"
            yield _labelled("", line)
    for rank, hard in enumerate(survey.hardest[:5]):
        line = f"{_name(survey, hard.deal)}: {counted(hard.states, 'state')}, {hard.verdict}"
        yield _labelled("" if rank else "Hardest", f"{_noun(survey)} {line}")


def _noun(survey: Survey) -> str:
    return "board" if survey.numbering == "boards" else "deal"


def _name(survey: Survey, number: int) -> str:
    return printable(survey.files[number]) if survey.files else str(number)


def _listing(survey: Survey, count: int, deals: Sequence[int]) -> str:
    shown = deals if count <= _LISTED_WHOLE else deals[:_LISTED_OF_MANY]
    rest = ", ...; --csv has them all" if len(shown) < count else ""
    names = ", ".join(_name(survey, number) for number in shown)
    return f"{count:,} ({_noun(survey)}{'s' * (count != 1)} {names}{rest})" if count else "0"


def _labelled(label: str, text: str) -> str:
    first, others = label.ljust(_LABEL_WIDTH), " " * _LABEL_WIDTH
    return textwrap.fill(
        text, _WIDTH, initial_indent=first, subsequent_indent=others, break_on_hyphens=False
    )


def _rate(survey: Survey) -> str:
    return ("at least " if survey.undecided else "") + _percent(survey.rate, survey)


def _level(survey: Survey) -> str:
    return f"{100 * survey.confidence:.10g}%"


def _interval(survey: Survey) -> str:
    """Rounded outwards, so that the printed interval holds the true one."""
    scale = 100 * 10 ** _decimals(survey)
    low, high = survey.interval
    ends = math.floor(low * scale) / scale, math.ceil(high * scale) / scale
    return " to ".join(_percent(end, survey) for end in ends)


def _percent(share: float, survey: Survey) -> str:
    return f"{share:.{_decimals(survey)}%}"


def _decimals(survey: Survey) -> int:
    """Enough decimals of a percentage for one deal to change it."""
    return max(1, len(str(survey.deals)) - 1)
