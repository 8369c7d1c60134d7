"""Mathable Djardin: play a game, search and judge its moves, and compare bots.

>>> from pioche import djardin
>>> table = djardin.parse_table("4 10 / 17 2")
>>> len(djardin.longest_chain(table, [5, 14, 19, 24, 36, 40, 50]))
7
"""

from pioche.benchmarks.matches.matches import TournamentResult
from pioche.benchmarks.matches.mistakes import BotMistakes, mistakes
from pioche.benchmarks.matches.statistics import Sprt
from pioche.benchmarks.matches.studies import Study, StudyResult
from pioche.benchmarks.matches.tally import MatchResult
from pioche.djardin_files import read_deck, read_records
from pioche.engine.djardin.game import Game, View, deal
from pioche.engine.djardin.notation import parse_table
from pioche.engine.djardin.positions import describe_game, describe_view, sample_game
from pioche.engine.djardin.record import Record
from pioche.engine.djardin.rules import Exchange, Placement, Play, Replace, Rules
from pioche.engine.djardin.table import Table
from pioche.engine.errors import IllegalMoveError, PiocheError
from pioche.matches import match, study, tournament
from pioche.pages.djardin import game_page
from pioche.solvers.djardin.advice import JudgedTurn, RatedMove, advise, analyse
from pioche.solvers.djardin.bots.names import built_in
from pioche.solvers.djardin.playouts import Playouts, longest_chain, playouts

__all__ = [
    "BotMistakes",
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
    "Study",
    "StudyResult",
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
    "mistakes",
    "parse_table",
    "playouts",
    "read_deck",
    "read_records",
    "sample_game",
    "study",
    "tournament",
]


def __dir__() -> list[str]:
    return __all__
