"""`pioche djardin play`."""

import re
import secrets
import sys
import time
from collections.abc import Callable
from contextlib import closing, suppress
from itertools import groupby
from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from pioche.cli.common import examples
from pioche.cli.djardin.options import (
    BOTS_HELP,
    SEED,
    action_text,
    chain_lines,
    count_cards,
    listed,
    rule_options,
    show_table,
    turn_text,
)
from pioche.engine.djardin.game import without
from pioche.engine.djardin.rules import MAX_PLAYERS, Placement, Play, Rules
from pioche.engine.errors import IllegalMoveError, PiocheError
from pioche.engine.text import printable, quoted, source_name
from pioche.files import check_outputs
from pioche.play import LEVELS, MAX_TARGET
from pioche.play.saving import GameFile

# A person's turn at the terminal.

if TYPE_CHECKING:
    from pioche.play.djardin import Sitting

HELP = """\
  40 0 2          lay the 40 at row 0, column 2; "40" is enough if it has only one place
  undo            take back the last card of this turn
  done            end the turn, after at least one card
  exchange 81 90  discard these cards (or "all"), and draw one more than that
  replace         draw a card, and put it on any pile
  hint            the best moves, and your chance to win
  quit            save the game and leave
The first letter of a word is enough, and ? shows this list."""
_NUMBER = re.compile(r"-?\d{1,9}")


class Quit(Exception):
    """The person wants to leave."""


def take_turn(sitting: "Sitting") -> None:
    """Ask until the turn is over. A mistake changes nothing, and is asked about again."""
    turns_before = len(sitting.game.turns)
    _show(sitting)
    while len(sitting.game.turns) == turns_before:
        try:
            _obey(sitting, _ask())
        except IllegalMoveError as error:
            click.echo(f"Try again: {error}.")


def _obey(sitting: "Sitting", words: list[str]) -> None:
    if not words:
        return _show(sitting)
    if _NUMBER.fullmatch(words[0]):
        return _put(sitting, _numbers(words))
    orders: dict[str, Callable[[], None]] = {
        "undo": sitting.undo,
        "done": sitting.finish,
        "exchange": lambda: sitting.exchange(
            sitting.hand if words[1:] == ["all"] else _numbers(words[1:])
        ),
        "replace": sitting.replace,
        "hint": lambda: _hint(sitting),
        **dict.fromkeys(["help", "?"], lambda: click.echo(HELP)),
        "quit": _quit,
    }
    name = next((name for name in orders if name.startswith(words[0])), None)
    if name is None:
        raise IllegalMoveError(f"{quoted(words[0])} is not a card or a command; ? lists them")
    if len(words) > 1 and name != "exchange":
        raise IllegalMoveError(f"{name} takes nothing after it")
    orders[name]()
    if name in ("undo", "replace"):
        _show(sitting)


def _show(sitting: "Sitting") -> None:
    game, table, hand = sitting.game, sitting.table, sitting.hand
    marked = sitting.laid or [laid for turn in game.turns[-1:] for laid in turn.placements]
    show_table(table, (at for _, at in marked))
    click.echo(f"Your hand: {listed(hand)}")
    if game.drawn is not None:
        return click.echo(f"You drew {game.drawn}. Type the row and column of a pile.")
    placements = table.placements(hand)
    for card, ways in groupby(placements, lambda placement: placement.card):
        places = (f"{way.at} by {table.sum_for(way)}" for way in ways)
        click.echo(f"{card:>6} goes at {'; '.join(places)}")
    choices = ["a card and its place"] * bool(placements)
    if sitting.laid:
        choices += ["done", "undo"]
    elif game.view().can_draw:
        choices += ["exchange and some cards", "replace"]
    click.echo(f"{'No card can be laid. ' * (not placements)}Type {', '.join(choices)} or ?")


def _put(sitting: "Sitting", numbers: list[int]) -> None:
    if sitting.game.drawn is not None:
        if len(numbers) != 2:
            raise IllegalMoveError("a pile is a row and a column, such as 0 1")
        sitting.cover((numbers[0], numbers[1]))
        return
    sitting.lay(_placement(sitting, numbers))
    if sitting.laid:
        _show(sitting)


def _placement(sitting: "Sitting", numbers: list[int]) -> Placement:
    card, *place = numbers
    without(sitting.hand, [card], "your hand")
    if len(place) == 2:
        return Placement(card, (place[0], place[1]))
    if place:
        raise IllegalMoveError("type a card, then its row and its column, such as 40 0 2")
    ways = sitting.table.placements([card])
    if not ways:
        raise IllegalMoveError(f"no two piles in line give {card}")
    if len(ways) > 1:
        example = listed((card, *ways[0].at))
        raise IllegalMoveError(f"{card} has {len(ways)} places; name one, such as {example}")
    return ways[0]


def _hint(sitting: "Sitting") -> None:
    best, *others = sitting.advice()
    action, table, laid = best.action, sitting.game.table, tuple(sitting.laid)
    if isinstance(action, Play) and tuple(action.placements[: len(laid)]) == laid:
        action, table, laid = Play(action.placements[len(laid) :]), sitting.table, ()
    start = f"Hint: undo {count_cards(len(laid))}, and " if laid else "Hint: "
    lines = chain_lines(table, action.placements) if isinstance(action, Play) else []
    if best.chance == 1:
        return click.echo("\n".join([f"{start}this wins." if not laid else f"{start}win.", *lines]))
    words = action_text(action)
    if isinstance(action, Play):
        words = f"lay {count_cards(len(lines))}" if lines else "done"
    click.echo(
        "\n".join([f"{start}{words}. Your chance to win is then {best.chance:.0%}.", *lines])
    )
    for move in others[:2]:
        click.echo(f"  {move.chance:4.0%} if you {action_text(move.action)}")


def pause(message: str) -> None:
    click.echo(message)
    if (words := _ask()) and "quit".startswith(words[0]):
        raise Quit


def _ask() -> list[str]:
    click.echo("> ", nl=False)
    line = sys.stdin.buffer.readline(1024) if sys.stdin else b""
    if not line:
        click.echo()
        raise Quit
    text = line.decode(errors="replace").lower().replace("−", "-")
    return [word for word in re.split(r"[\s,;()]+", text) if word not in ("", "at")]


def _numbers(words: list[str]) -> list[int]:
    for word in words:
        if not _NUMBER.fullmatch(word):
            raise IllegalMoveError(f"{quoted(word)} is not a number")
    return list(map(int, words))


def _quit() -> None:
    raise Quit


if TYPE_CHECKING:
    from pioche.play.djardin import Sitting

_RESUMING = {"bots", "record", "resume"}  # The options that a saved game does not settle.


@click.command(
    epilog=f"\b\nOn your turn:\n{HELP}\n\n{BOTS_HELP}"
    + examples(
        "pioche djardin play --level easy --points 50",
        "pioche djardin play greedy --seat 1 --record game.jsonl",
        "pioche djardin play --resume game.jsonl",
        "pioche djardin play --people 2",
    )
)
@click.argument("bots", nargs=-1, metavar="[BOT]...")
@click.option(
    "--level",
    type=click.Choice(list(LEVELS), case_sensitive=False),
    help="Add a bot of this level.",
)
@click.option(
    "--people", type=click.IntRange(1, MAX_PLAYERS), default=1, show_default=True,
    help="How many share the keyboard.",
)  # fmt: skip
@click.option(
    "--points", type=click.IntRange(1, MAX_TARGET), metavar="N",
    help="Play games until someone has this many points.",
)  # fmt: skip
@click.option(
    "--seat", type=click.IntRange(0, MAX_PLAYERS - 1), default=0, show_default=True,
    help="Your seat; 0 starts.",
)  # fmt: skip
@click.option("--seed", type=SEED, metavar="S", help="Seed of the shuffle.  [default: a new one]")
@click.option(
    "--record", type=click.Path(), metavar="FILE",
    help="Add the games to this file.  [default: djardin-DATE-TIME.jsonl]",
)  # fmt: skip
@click.option(
    "--resume", type=click.Path(), metavar="FILE", help="Go on with the last game in this file."
)
@rule_options
def play(
    bots: tuple[str, ...],
    level: str | None,
    people: int,
    points: int | None,
    seat: int,
    seed: int | None,
    record: str | None,
    resume: str | None,
    rules: Rules,
) -> None:
    """Play in the terminal, with two to four seats. Alone, you meet champion by default."""
    from pioche.play.djardin import Person, Sitting
    from pioche.solvers.djardin.hosting.naming import source_files

    if record is None:
        record = resume or time.strftime("djardin-%Y%m%d-%H%M%S.jsonl")
    if resume is None:
        rivals = [*bots, *filter(None, [level])] or ["champion"] * (people == 1)
        if seat > len(rivals):
            raise PiocheError(
                f"there is no seat {seat} for you: too few bots to fill those before it"
            )
        persons = [Person(f"Player {n + 1}") for n in range(people)] if people > 1 else [Person()]
        seed = secrets.randbelow(10**9) if seed is None else seed
        players = [*rivals[:seat], *persons, *rivals[seat:]]
        sitting, saved = Sitting(players, seed=seed, rules=rules, target=points), None
    else:
        _refuse_settled_options()
        saved = GameFile(resume).last_game()
        try:
            sitting = Sitting.resumed(saved, bots)
        except PiocheError as error:
            raise PiocheError(f"cannot resume {source_name(resume)}: {error}") from None
    with closing(sitting):
        if resume is not None and sitting.finished:
            raise PiocheError(f"the last game in {source_name(resume)} is over")
        check_outputs(record, inputs=source_files(sitting.bots))
        _play_games(sitting, GameFile(record, replacing=saved))


def _refuse_settled_options() -> None:
    context = click.get_current_context()
    for name in context.params:
        if name not in _RESUMING and context.get_parameter_source(name) != ParameterSource.DEFAULT:
            raise PiocheError(f"a resumed game keeps its own --{name.replace('_', '-')}")


def _play_games(sitting: "Sitting", file: GameFile) -> None:
    names = list(map(printable, sitting.names))
    seats = (
        f"{names[seat]}, in seat {seat}"
        for seat, is_person in enumerate(sitting.people)
        if is_person
    )
    click.echo(f"Shuffle {sitting.seed}. You are {', and '.join(seats)}.\n\n{HELP}")
    try:
        with suppress(Quit):
            while True:
                _play_out(sitting)
                if sitting.finished:
                    break
                file.save(sitting.saved())
                _show_ending(sitting)
                pause("Press Enter for the next game, or type quit.")
                sitting.next_game()
                file.begin_game()
    finally:  # After Ctrl-C too.
        file.save(sitting.saved())
        if sitting.finished or not sitting.over:
            _show_ending(sitting)
        advice = "" if sitting.finished else " Go on with --resume."
        click.echo(f"The game is saved in {source_name(file.path)}.{advice}")


def _show_ending(sitting: "Sitting") -> None:
    click.echo(f"\n{printable(sitting.record().ending())}")
    if sitting.target:
        scores = (f"{name} {n}" for name, n in zip(sitting.names, sitting.scores, strict=True))
        click.echo(printable(f"Points, of {sitting.target} to win: {', '.join(scores)}."))
    if sitting.match_winner is not None:
        click.echo(printable(f"{sitting.names[sitting.match_winner]} wins the match."))


def _play_out(sitting: "Sitting") -> None:
    names, is_shared = list(map(printable, sitting.names)), sum(sitting.people) > 1
    news: list[str] = []
    while not sitting.over:
        before = sitting.game
        if sitting.bot_to_move:
            sitting.let_bot_move()
        else:
            if is_shared:  # Wipe the last hand off the screen, and tell the last round again.
                if sys.stdout.isatty():
                    click.clear()
                    click.echo("\n".join(news[-len(names) :]))
                pause(f"\n{names[before.seat]}: press Enter when only you can see the screen.")
            held = (
                f"{names[seat]} (seat {seat}) holds {count_cards(len(hand))}."
                for seat, hand in enumerate(before.hands)
                if seat != before.seat
            )
            click.echo(f"\nYour turn. {' '.join(held)} The stock has {len(before.stock)}.")
            take_turn(sitting)
        for turn in sitting.game.turns[len(before.turns) :]:  # With any forced passes.
            is_own = sitting.people[turn.seat] and not is_shared
            news.append(turn_text(turn, before.table, names[turn.seat], face_up=is_own))
            click.echo(f"\n{news[-1]}")
    show_table(sitting.game.table)
