"""`match`, `tournament` and `study`: they check the arguments and open the files."""

import logging
import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import combinations, product
from pathlib import Path
from typing import Any

from pioche.benchmarks.matches.games import Games
from pioche.benchmarks.matches.matches import TournamentResult, run_match, run_tournament
from pioche.benchmarks.matches.statistics import Sprt
from pioche.benchmarks.matches.studies import CountedGames, StudyResult, run_study, write_csv
from pioche.benchmarks.matches.tally import MatchResult
from pioche.engine.djardin.rules import MAX_PLAYERS, STANDARD, Rules, checked_rules, whole_number
from pioche.engine.errors import PiocheError
from pioche.engine.text import quoted
from pioche.files import check_outputs, optional_output
from pioche.solvers.djardin.hosting.naming import entrant, source_files
from pioche.solvers.inputs import one_command

SHUFFLES, SPRT_SHUFFLES, MAX_GAMES = 1_000, 500_000, 10**9
PAIRING_SHUFFLES, MAX_PAIRING_GAMES, MAX_BOTS = 500, 1_000_000, 32
STUDY_GAMES, MAX_STUDIES = 1_000, 1_000


@one_command()
def match(
    *bots: object,
    games: int | None = None,
    seed: int = 0,
    rules: Rules = STANDARD,
    sprt: Sprt | None = None,
    turn_seconds: float | None = None,
    record: str | Path | None = None,
    jobs: int | None = None,
    store: str | Path | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> MatchResult:
    """Play each shuffle once for every rotation of the bots through the seats.

    A bot is a name as on the command line, or a class. `games` is 1,000 for each bot unless
    given; with `sprt` it is only a ceiling. `record` is a file for the games as JSON Lines.
    """
    entrants = [entrant(bot) for bot in bots]
    if not 2 <= len(entrants) <= MAX_PLAYERS:
        raise PiocheError(f"a match takes 2 to {MAX_PLAYERS} bots, not {len(entrants)}")
    if sprt is not None and not isinstance(sprt, Sprt):
        raise PiocheError(f"sprt must be a djardin.Sprt, such as Sprt(), not {sprt!r:.40}")
    if sprt and len(entrants) != 2:
        raise PiocheError(f"the sequential test compares 2 bots, not {len(entrants)}")
    work = Games(entrants, rules, seed, turn_seconds, record is not None, store is not None)
    shuffles = _shuffles(games, len(entrants), SPRT_SHUFFLES if sprt else SHUFFLES, MAX_GAMES)
    check_outputs(record, store, inputs=source_files(entrants))
    jobs = work.default_jobs() if jobs is None else jobs
    where = {"jobs": jobs, "scheduler": scheduler, "store": store, "progress": progress}
    with optional_output(record) as file:
        return run_match(work, shuffles, sprt, file, **where)


@one_command()
def tournament(
    *bots: object,
    games: int | None = None,
    seed: int = 0,
    rules: Rules = STANDARD,
    turn_seconds: float | None = None,
    record: str | Path | None = None,
    jobs: int | None = None,
    store: str | Path | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> TournamentResult:
    """Play `games` (1,000 unless given) between every two bots. The rest is as for `match`.

    A store keeps each pairing apart, so a bot added at the end costs only its own games.
    """
    entrants = [entrant(bot) for bot in bots]
    if not 2 <= len(entrants) <= MAX_BOTS:
        raise PiocheError(f"a tournament takes 2 to {MAX_BOTS} bots, not {len(entrants)}")
    name, entries = Counter(map(str, entrants)).most_common(1)[0]
    if entries > 1:
        raise PiocheError(f"{quoted(name)} is entered twice")
    pairs, storing = combinations(entrants, 2), store is not None
    works = [Games(pair, rules, seed, turn_seconds, record is not None, storing) for pair in pairs]
    shuffles = _shuffles(games, 2, PAIRING_SHUFFLES, MAX_PAIRING_GAMES)
    check_outputs(record, store, inputs=source_files(entrants))
    if jobs is None and any(work.default_jobs() for work in works):
        jobs = 1
    where = {"jobs": jobs, "scheduler": scheduler, "store": store, "progress": progress}
    with optional_output(record) as file:
        return run_tournament(entrants, works, shuffles, file, **where)


@one_command()
def study(
    rules: Rules | Iterable[Rules] = STANDARD,
    *,
    bot: object = "champion",
    games: int | None = None,
    players: int | Iterable[int] = 2,
    seed: int = 0,
    turn_seconds: float | None = None,
    csv: str | Path | None = None,
    jobs: int | None = None,
    store: str | Path | None = None,
    scheduler: str | None = None,
    progress: bool = False,
    **grid: Any,
) -> StudyResult:
    """Under each of the `rules`, `bot` plays `games` against itself, and as many against `greedy`.

    Other keywords are fields of `Rules`, and lists of them make a grid: `extra_draw=[0, 1]`.
    `csv` is a file for a row a study. The rest is as for `match`.
    """
    if unknown := grid.keys() - vars(STANDARD).keys():
        raise PiocheError(f"study has no option {min(unknown)}, and Rules has no such field")
    axes = [_several(rules), _several(players), *map(_several, grid.values(), grid)]
    if not 1 <= (count := math.prod(map(len, axes))) <= MAX_STUDIES:
        raise PiocheError(f"a study takes 1 to {MAX_STUDIES:,} sets of rules, not {count:,}")
    games = STUDY_GAMES if games is None else games
    games = whole_number("the number of games", games, 1, MAX_PAIRING_GAMES)
    own, works = entrant(bot), {}
    for base, seats, *values in product(*axes):
        variant = replace(checked_rules(base), **dict(zip(grid, values, strict=True)))
        variant.check_players(seats)
        alone, against = (
            CountedGames(
                [own, *[rival] * (seats - 1)], variant, seed, turn_seconds, False, bool(store)
            )
            for rival in (own, "greedy")
        )
        works[variant, seats] = alone, against
    check_outputs(None if csv == "-" else csv, store, inputs=source_files([own]))
    jobs = alone.default_jobs() if jobs is None else jobs
    where = {"jobs": jobs, "scheduler": scheduler, "store": store, "progress": progress}
    with optional_output(csv) as file:
        result = run_study(list(works.values()), games, **where)
        if file:
            write_csv(result.studies, file)
    return result


def _several(given: Any, name: str = "") -> list[Any]:
    """The values of one axis of a grid. A list of cards is one deck."""
    if isinstance(given, str) or not isinstance(given, Iterable):
        return [given]
    values = list(given)
    is_one_deck = name == "deck" and not all(isinstance(value, Iterable) for value in values)
    return [values] if is_one_deck else values


def _shuffles(games: int | None, players: int, default: int, limit: int) -> int:
    if games is None:
        return default
    shuffles = -(-whole_number("the number of games", games, 1, limit) // players)
    if shuffles * players != games:
        logging.getLogger("pioche").info(
            f"Playing {shuffles * players:,} games, so that each shuffle is played from every seat."
        )
    return shuffles
