"""What Djardin's commands share: their options, and tables and turns in words."""

import functools
from collections.abc import Callable, Iterable
from typing import Any

import click

from pioche.cli.common import ANY_PATH, Command, Count, use_colour
from pioche.djardin_files import read_deck, read_records
from pioche.engine.djardin.game import MAX_SEED
from pioche.engine.djardin.record import Record
from pioche.engine.djardin.rules import (
    MAX_CARDS,
    MAX_EXTRA_DRAW,
    MAX_HAND_SIZE,
    MAX_TABLE_SIZE,
    MAX_TURNS,
    MIN_TABLE_SIZE,
    OPERATIONS,
    STANDARD,
    Action,
    Exchange,
    Place,
    Placement,
    Play,
    Replace,
    Rules,
    Turn,
)
from pioche.engine.djardin.table import Table, table_text
from pioche.engine.errors import PiocheError
from pioche.engine.text import source_name

SEED = click.IntRange(0, MAX_SEED)
BOTS_HELP = (
    "A BOT is built in (random, casual, greedy, patient, expectimax, ismcts, champion1, champion, "
    "exploiter, or cheater, which sees every hand), with options as expectimax:depth=2; or a class "
    "of your own, as mybot.py:MyBot or package.module:MyBot; or a program, as "
    "'exec=node bot.js'. Those are ordinary code, and run with your rights.\n\n"
)

table_option = click.option(
    "--table", "tops", required=True, metavar="ROWS",
    help='The top cards: rows split by "/", and "." for a free place. The first is at (0, 0).',
)  # fmt: skip
game_option = click.option(
    "--game", "number", type=Count(), default=1, show_default=True, help="Which game of the file."
)


def _number(name: str, low: int, high: int, text: str) -> dict[str, Any]:
    default, kind = getattr(STANDARD, name), click.IntRange(low, high)
    return {"type": kind, "metavar": "N", "default": default, "show_default": True, "help": text}


# What `click.option` is given for each field of `Rules`.
RULE_OPTIONS: dict[str, dict[str, Any]] = {
    "deck": {
        "type": ANY_PATH, "metavar": "FILE",
        "help": "The cards, as a list of values or as a CSV of value,count.  [default: Mathable's]",
    },
    "hand_size": _number("hand_size", 1, MAX_HAND_SIZE, "Cards dealt to each seat."),
    "table_size": _number(
        "table_size", MIN_TABLE_SIZE, MAX_TABLE_SIZE, "Rows, and columns, of the table."
    ),
    "max_turns": _number("max_turns", 1, MAX_TURNS, "A game is drawn after this many turns."),
    "extra_draw": _number(
        "extra_draw", 0, MAX_EXTRA_DRAW, "An exchange draws N more cards than it discards."
    ),
    "max_exchange": _number("max_exchange", 1, MAX_CARDS, "The most cards in one exchange."),
    "no_replace": {"is_flag": True, "help": "Replacing is not allowed."},
    "no_cover": {"is_flag": True, "help": "A play goes on free places only."},
    "operations": {
        "metavar": "SIGNS", "default": OPERATIONS, "show_default": True,
        "help": "The operations that give a card's value.",
    },
}  # fmt: skip


def _options_for(*names: str) -> Callable[[Command], Command]:
    """A decorator that adds the options of these rules. The command receives `rules`."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_rules(*args: Any, **rest: Any) -> Any:
            chosen = {name: value for name in names if (value := rest.pop(name)) is not None}
            if "deck" in chosen:
                chosen["deck"] = read_deck(chosen["deck"])
            return command(*args, rules=Rules(**chosen), **rest)

        for name in reversed(names):
            click.option(f"--{name.replace('_', '-')}", **RULE_OPTIONS[name])(with_rules)
        return with_rules

    return decorate


rule_options = _options_for(*RULE_OPTIONS)
laying_options = _options_for("table_size", "no_cover", "operations")


def read_game(file: str, number: int, *, check_all: bool) -> tuple[Record, int]:
    """One game of a file, and how many games were read."""
    games, found = 0, None
    for games, record in enumerate(read_records(file), 1):
        found = record if games == number else found
        if found and not check_all:
            break
    if found is None:
        total = f"{games:,} game{'s' * (games != 1)}"
        raise PiocheError(f"there is no game {number}: {source_name(file)} holds {total}")
    return found, games


def listed(cards: Iterable[int]) -> str:
    return " ".join(map(str, cards))


def count_cards(count: int) -> str:
    return f"{count} card{'s' * (count != 1)}"


def show_table(table: Table, marked: Iterable[Place] = ()) -> None:
    click.echo(f"\n{table_text(table, marked=set(marked), colour=use_colour())}\n")


def placements_with_sums(table: Table, chain: Iterable[Placement]) -> list[dict[str, Any]]:
    placements = []
    for placement in chain:
        placements.append({**placement._asdict(), "sum": table.sum_for(placement)})
        table = table.lay(placement)
    return placements


def show_house_rules(rules: Rules) -> None:
    if sentences := rules.in_words():
        click.echo(f"\n{' '.join(sentences)}")


def chain_lines(table: Table, chain: Iterable[Placement]) -> list[str]:
    placements = placements_with_sums(table, chain)
    return ["{card:>6} = {sum:<9} at {at}".format(**placement) for placement in placements]


def action_text(action: Action | Place) -> str:
    if isinstance(action, Play):
        return "lay " + ", ".join(f"{card} at {at}" for card, at in action.placements)
    if isinstance(action, Exchange):
        return f"exchange {listed(action.cards)}"
    return "replace" if isinstance(action, Replace) else f"put it at {action}"


def turn_text(turn: Turn, table: Table, who: str, *, face_up: bool) -> str:
    """A turn that began at this table. Exchanged cards are named only if `face_up`."""
    if turn.kind == "play":
        lines = chain_lines(table, turn.placements)
        return "\n".join([f"{who} lays {count_cards(len(lines))}:", *lines])
    if turn.kind == "replace":
        card, at = turn.placements[0]
        return f"{who} draws {card} and puts it at {at}, on the {table[at]}."
    if turn.kind == "pass":
        return f"{who} passes."
    if face_up:
        return f"{who} discards {listed(turn.discarded)} and draws {listed(turn.drew)}."
    return f"{who} discards {count_cards(len(turn.discarded))} and draws {len(turn.drew)}."
