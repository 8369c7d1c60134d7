"""FreeCell's speed beside fc-solve's: `python -m scripts.speed.freecell [CASE ...]`."""

import json
import re
import statistics
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import click

from scripts.speed.measuring import (
    PEER_DFS,
    Measurement,
    case_command,
    measure,
    program,
    side_by_side,
)

_PEER_STATES = 3_000_000
_IMPOSSIBLE_DEAL = 11982


@dataclass(frozen=True)
class Options:
    size: float
    runs: int
    max_states: int

    def deals(self, first: int, count: int) -> range:
        return range(first, first + max(1, round(count * self.size)))


def classic(options: Options) -> None:
    """Deals 1–32,000 on one core, beside fc-solve's fastest preset."""
    _race(options, options.deals(1, 32_000), [], ["-l", "lg"])


def fresh(options: Options) -> None:
    """200,000 deals that were never tuned on, on one core."""
    _race(options, options.deals(5_000_001, 200_000), [], ["-l", "lg"])


def proof(options: Options) -> None:
    """Search time to prove that deal 11982 is impossible."""
    peer = _peer(range(_IMPOSSIBLE_DEAL, _IMPOSSIBLE_DEAL + 1), PEER_DFS)
    searches = {"fc-solve dfs": lambda: _peer_proof_seconds(measure(peer))} | {
        f"pioche {method}": _our_proof(method) for method in ("fast", "dfs")
    }
    rounds = [[search() for search in searches.values()] for _ in range(2 * options.runs + 1)]
    medians = list(map(statistics.median, zip(*rounds, strict=True)))
    for name, seconds in zip(searches, medians, strict=True):
        click.echo(f"  {name:<14}{seconds:8.4f} s   {medians[0] / seconds:.2f}× fc-solve's speed")


def jobs(options: Options) -> None:
    """A million deals on one thread and on two."""
    deals = options.deals(2_000_001, 1_000_000)
    one, two = side_by_side([_survey(deals), _survey(deals, jobs=2)], options.runs)
    _show("--jobs 1", one)
    _show("--jobs 2", two, "the same result" if one.output == two.output else "ANOTHER RESULT")
    click.echo(f"  {len(deals):,} deals: {one.seconds / two.seconds:.2f}× as fast")


def scale(options: Options) -> None:
    """Ten times the deals, written to a CSV file and a store."""
    few = options.deals(1_000_001, 100_000)
    many = range(few.start, few.start + 10 * len(few))
    measurements = []
    for deals in few, many:
        with tempfile.TemporaryDirectory() as folder:
            side_by_side([_survey(deals[:1000])], 1)
            files = "--csv", Path(folder, "deals.csv"), "--store", Path(folder, "store")
            measurements.append(measure(_survey(deals, *files)))
        hardest = json.loads(measurements[-1].output)["states"]["max"]
        _show(f"{len(deals):,}", measurements[-1], f"the hardest took {hardest:,} states")
    small, large = measurements
    click.echo(
        f"  {large.seconds / small.seconds:.2f}× the time, "
        f"{large.megabytes / small.megabytes:.2f}× the memory"
    )


def two_cells(options: Options) -> None:
    """Deals 1–5,000 with 2 cells, beside fc-solve's complete search."""
    _race_to_decide(options, ["--cells", "2"], ["--freecells-num", "2"])


def bakers(options: Options) -> None:
    """Deals 1–5,000 of Baker's Game, beside fc-solve's complete search."""
    _race_to_decide(options, ["--game", "bakers"], ["--game", "bakers_game"])


CASES = {
    case.__name__.replace("_", "-"): case
    for case in (classic, fresh, proof, jobs, scale, two_cells, bakers)
}


def _race_to_decide(options: Options, our_rules: list[str], peer_rules: list[str]) -> None:
    ours = [*our_rules, "--max-states", str(options.max_states)]
    peer = [*peer_rules, *PEER_DFS, "-mi", str(_PEER_STATES)]
    once = Options(options.size, 1, options.max_states)  # The peer takes minutes.
    _race(once, options.deals(1, 5000), ours, peer)


def _race(options: Options, deals: range, our_flags: list[str], peer_flags: list[str]) -> None:
    commands = [_peer(deals, peer_flags), *(_survey(d, *our_flags) for d in (deals[:1], deals))]
    peer, start_up, ours = side_by_side(commands, options.runs)
    unsolved, given_up = (
        peer.output.count(f"{word} Board") for word in ("Unsolved", "Intractable")
    )
    solved = len(deals) - unsolved - given_up
    _show("fc-solve", peer, f"{solved:,} solved, {unsolved:,} unsolved, {given_up:,} undecided")
    found = json.loads(ours.output)
    counts = (f"{found[verdict]:,} {verdict}" for verdict in ("solved", "impossible", "undecided"))
    _show("pioche", ours, ", ".join(counts))
    states, searching = found["states"]["mean"], max(0, ours.cpu_seconds - start_up.cpu_seconds)
    click.echo(
        f"  pioche: {start_up.cpu_seconds:.2f} CPU s to start, then {states:,.1f} positions a deal "
        f"at {1e9 * searching / (states * len(deals)):,.0f} ns each"
    )
    click.echo(
        f"  deals {deals[0]:,}–{deals[-1]:,}: {peer.seconds / ours.seconds:.2f}× fc-solve's speed "
        f"({peer.cpu_seconds / ours.cpu_seconds:.2f}× by CPU time)"
    )


def _survey(deals: range, *flags: object, jobs: int = 1) -> list[object]:
    span = f"{deals[0]}-{deals[-1]}"
    return [program("pioche"), "freecell", "survey", span, "--jobs", jobs, "--json", *flags]


def _solve(deal: int, method: str) -> list[object]:
    return [program("pioche"), "freecell", "solve", deal, "--method", method]


def _peer(deals: range, flags: Sequence[str]) -> list[object]:
    """One process for all the deals, despite the program's name."""
    return [
        program("freecell-solver-range-parallel-solve"),
        deals[0],
        deals[-1],
        len(deals),
        *flags,
    ]


def _peer_proof_seconds(run: Measurement) -> float:
    """By the peer's own clock, so that its start-up is left out as ours is."""
    stamps = dict(re.findall(r"^(Started|Unsolved).* at ([\d.]+)", run.output, re.MULTILINE))
    return float(stamps["Unsolved"]) - float(stamps["Started"])


def _our_proof(method: str) -> Callable[[], float]:
    def seconds() -> float:
        result = json.loads(measure([*_solve(_IMPOSSIBLE_DEAL, method), "--json"]).output)
        if result["verdict"] != "impossible":
            raise click.ClickException(f"Deal {_IMPOSSIBLE_DEAL} came out {result['verdict']}.")
        return result["seconds"]

    return seconds


def _show(name: str, measurement: Measurement, remark: str = "") -> None:
    click.echo(f"  {name:<14}{measurement}   {remark}".rstrip())


@case_command(CASES)
@click.option(
    "--runs", type=click.IntRange(min=1), default=3, show_default=True,
    help="Report the median of this many runs.",
)  # fmt: skip
@click.option(
    "--max-states", type=click.IntRange(min=1), default=_PEER_STATES, show_default=True,
    help="Pioche's limit in two-cells and bakers.",
)  # fmt: skip
def main(cases: tuple[str, ...], size: float, runs: int, max_states: int) -> None:
    """Time whole processes beside their peers, with peak memory. With no CASE, run them all."""
    for name in cases or CASES:
        click.echo(f"{name}: {CASES[name].__doc__}")
        CASES[name](Options(size, runs, max_states))


if __name__ == "__main__":
    main()
