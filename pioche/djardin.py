"""Mathable Djardin: play a game, search and judge its moves, and compare bots.

>>> from pioche import djardin
>>> table = djardin.parse_table("4 10 / 17 2")
>>> len(djardin.longest_chain(table, [5, 14, 19, 24, 36, 40, 50]))
7
"""

from typing import TYPE_CHECKING

from pioche._lazy import loader
from pioche.engine.djardin.game import Game, View, deal
from pioche.engine.djardin.notation import parse_table, read_deck
from pioche.engine.djardin.positions import describe_game, describe_view, sample_game
from pioche.engine.djardin.record import Record, read_records
from pioche.engine.djardin.rules import Exchange, Placement, Play, Replace, Rules
from pioche.engine.djardin.table import Table
from pioche.engine.errors import IllegalMoveError, PiocheError
from pioche.pages.djardin import game_page

__all__ = [
    "Exchange",
    "Game",
    "IllegalMoveError",
    "JudgedTurn",
    "MatchResult",
    "PiocheError",
    "Placement",
    "Play",
    "Playouts",
    "RatedMove",
    "Record",
    "Replace",
    "Rules",
    "Sprt",
    "Table",
    "TournamentResult",
    "View",
    "advise",
    "analyse",
    "built_in",
    "deal",
    "describe_game",
    "describe_view",
    "game_page",
    "longest_chain",
    "match",
    "parse_table",
    "playouts",
    "read_deck",
    "read_records",
    "sample_game",
    "tournament",
]

if TYPE_CHECKING:
    from pioche.benchmarks.matches.matches import TournamentResult
    from pioche.benchmarks.matches.statistics import Sprt
    from pioche.benchmarks.matches.tally import MatchResult
    from pioche.matches import match, tournament
    from pioche.solvers.djardin.advice import JudgedTurn, RatedMove, advise, analyse
    from pioche.solvers.djardin.bots.names import built_in
    from pioche.solvers.djardin.playouts import Playouts, longest_chain, playouts
else:
    __getattr__ = loader(
        __name__,
        {
            "MatchResult": "pioche.benchmarks.matches.tally",
            **dict.fromkeys(
                ["JudgedTurn", "RatedMove", "advise", "analyse"], "pioche.solvers.djardin.advice"
            ),
            **dict.fromkeys(["Playouts", "playouts"], "pioche.solvers.djardin.playouts"),
            "Sprt": "pioche.benchmarks.matches.statistics",
            "TournamentResult": "pioche.benchmarks.matches.matches",
            "built_in": "pioche.solvers.djardin.bots.names",
            "longest_chain": "pioche.solvers.djardin.playouts",
            "match": "pioche.matches",
            "tournament": "pioche.matches",
        },
    )


def __dir__() -> list[str]:
    return __all__
