"""`pioche djardin play`: people and bots at the terminal."""

import re
import sys
import time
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
    show_house_rules,
    show_table,
    turn_text,
)
from pioche.djardin_files import GameFile
from pioche.engine.djardin.game import without
from pioche.engine.djardin.rules import MAX_PLAYERS, Placement, Play, Rules
from pioche.engine.errors import IllegalMoveError, PiocheError
from pioche.engine.text import printable, quoted, source_name
from pioche.files import check_outputs
from pioche.play import LEVELS, MAX_TARGET

if TYPE_CHECKING:
    from pioche.play.djardin import Sitting

HELP = """\
  40 0 2          lay the 40 at row 0, column 2; "40" is enough if it has only one place
  undo            take back the last card of this turn
  done            end the turn, after at least one card
  exchange 81 90  discard these cards (or "all"), and draw new ones
  replace         draw a card, and put it on any pile
  hint            the best moves, and your chance to win
  quit            save the game and leave
The first letter of a word is enough, and ? shows this list."""
_NUMBER = re.compile(r"-?\d{1,9}")
_WIPE = "\033[H\033[2J\033[3J"  # The screen, and the lines that have scrolled off it.
_RESUMING = {"bots", "record", "resume"}  # The options that a saved game does not settle.


@click.command(
    short_help="Play in the terminal, or resume.",
    epilog=f"\b\nOn your turn:\n{HELP}\n\n{BOTS_HELP}"
    + examples(
        "pioche djardin play --level easy --points 50",
        "pioche djardin play greedy --seat 1 --record game.jsonl",
        "pioche djardin play --resume game.jsonl",
        "pioche djardin play --people 2",
    ),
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
    import secrets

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
        context = click.get_current_context()
        for name in sorted(context.params.keys() - _RESUMING):
            if context.get_parameter_source(name) != ParameterSource.DEFAULT:
                raise PiocheError(f"a resumed game keeps its own --{name.replace('_', '-')}")
        saved = GameFile(resume).last_game()
        try:
            sitting = Sitting.resumed(saved, bots)
        except PiocheError as error:
            raise PiocheError(f"cannot resume {source_name(resume)}: {error}") from None
    with closing(sitting):
        if resume is not None and sitting.finished:
            raise PiocheError(f"the last game in {source_name(resume)} is over")
        check_outputs(record, inputs=source_files(sitting.bots))
        _Terminal(sitting, GameFile(record, replacing=saved)).play()


class _Quit(Exception):
    """The person wants to leave."""


class _Terminal:
    """A sitting's games, saved at every step."""

    def __init__(self, sitting: "Sitting", file: GameFile) -> None:
        self._sitting, self._file = sitting, file
        self._is_shared = sum(sitting.people) > 1
        has_screen = any(stream and stream.isatty() for stream in (sys.stdin, sys.stdout))
        self._hides_hands = self._is_shared and has_screen
        self._news: list[str] = []  # The game's turns, as all may know them.
        self._is_hand_open = False

    def play(self) -> None:
        sitting, file = self._sitting, self._file
        people = [(printable(name), n) for n, name in enumerate(sitting.names) if sitting.people[n]]
        seats = ", and ".join(f"{name}, in seat {seat}" for name, seat in people)
        click.echo(f"You are {seats}.\n\n{HELP}")
        show_house_rules(sitting.game.rules)
        try:
            with suppress(_Quit):
                while True:
                    while not sitting.over:
                        self._take_turn()
                    show_table(sitting.game.table)
                    if sitting.finished:
                        break
                    file.save(sitting.saved())
                    self._show_ending()
                    _pause("Press Enter for the next game, or type quit.")
                    sitting.next_game()
                    file.begin_game()
                    self._news.clear()
        finally:  # After Ctrl-C too.
            file.save(sitting.saved())
            self._hide_hand()
            if sitting.finished or not sitting.over:
                self._show_ending()
            # The seed gives away every card, so it is told last.
            advice = f"Its seed was {sitting.seed}." if sitting.finished else "Go on with --resume."
            click.echo(f"The game is saved in {source_name(file.path)}. {advice}")

    def _take_turn(self) -> None:
        sitting, before = self._sitting, self._sitting.game
        names = list(map(printable, sitting.names))
        self._save()
        if sitting.bot_to_move:
            sitting.let_bot_move()
        else:
            self._open_hand(names[before.seat])
            held = (
                f"{names[seat]} (seat {seat}) holds {count_cards(len(hand))}."
                for seat, hand in enumerate(before.hands)
                if seat != before.seat
            )
            click.echo(f"\nYour turn. {' '.join(held)} The stock has {len(before.stock)}.")
            _show(sitting)
            while len(sitting.game.turns) == len(before.turns):
                try:
                    _obey(sitting, _ask())
                except IllegalMoveError as error:  # A mistake changes nothing.
                    click.echo(f"Try again: {error}.")
                self._save()
        for turn in sitting.game.turns[len(before.turns) :]:  # With any forced passes.
            self._news.append(turn_text(turn, before.table, names[turn.seat], face_up=False))
            click.echo(f"\n{self._news[-1]}")
            if turn.drew and sitting.people[turn.seat]:
                click.echo(f"You drew {listed(turn.drew)}.")
                if self._is_hand_open:
                    _pause("Press Enter to hide your cards.")
        self._hide_hand()

    def _save(self) -> None:
        if not self._file.is_stream:  # A pipe cannot take a save back, so it gets only the last.
            self._file.save(self._sitting.saved())

    def _open_hand(self, name: str) -> None:
        if self._hides_hands:  # It takes a word, since a stray Enter may be the last player's.
            while not _pause(f"\n{name}: type show when only you can see the screen.", "show"):
                pass
            self._is_hand_open = True
        elif self._is_shared:
            _pause(f"\n{name}: press Enter when only you can see the screen.")

    def _hide_hand(self) -> None:
        if self._is_hand_open:
            self._is_hand_open = False
            click.echo(_WIPE + "\n".join(self._news[-len(self._sitting.names) :]), color=True)

    def _show_ending(self) -> None:
        sitting = self._sitting
        click.echo(f"\n{printable(sitting.record().ending())}")
        if sitting.target:
            scores = (f"{name} {n}" for name, n in zip(sitting.names, sitting.scores, strict=True))
            click.echo(printable(f"Points, of {sitting.target} to win: {', '.join(scores)}."))
        if sitting.match_winner is not None:
            click.echo(printable(f"{sitting.names[sitting.match_winner]} wins the match."))


def _obey(sitting: "Sitting", words: list[str]) -> None:
    if not words:
        return _show(sitting)
    if _NUMBER.fullmatch(words[0]):
        return _put(sitting, _numbers(words))
    commands = "undo", "done", "exchange", "replace", "hint", "help", "?", "quit"
    command = next((name for name in commands if name.startswith(words[0])), None)
    match [command, *words[1:]]:
        case ["exchange", *_]:
            sitting.exchange(sitting.hand if words[1:] == ["all"] else _numbers(words[1:]))
        case ["undo"]:
            sitting.undo()
            _show(sitting)
        case ["replace"]:
            sitting.replace()
            _show(sitting)
        case ["done"]:
            sitting.finish()
        case ["hint"]:
            _hint(sitting)
        case ["help" | "?"]:
            click.echo(HELP)
        case ["quit"]:
            raise _Quit
        case _:
            raise IllegalMoveError(f"{quoted(' '.join(words))} is not a move; ? lists them")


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
    else:
        view = game.view()
        some = "some cards" if view.exchange_limit == len(hand) else f"up to {view.exchange_limit}"
        choices += [f"exchange and {some}"] * bool(view.exchange_limit)
        choices += ["replace"] * view.can_replace
    click.echo(f"{'No card can be laid. ' * (not placements)}Type {', '.join(choices)} or ?")


def _put(sitting: "Sitting", numbers: list[int]) -> None:
    if sitting.game.drawn is not None:
        if len(numbers) != 2:
            raise IllegalMoveError("a pile is a row and a column, such as 0 1")
        return sitting.cover((numbers[0], numbers[1]))
    card, *place = numbers
    without(sitting.hand, [card], "your hand")
    if len(place) not in (0, 2):
        raise IllegalMoveError("type a card, then its row and its column, such as 40 0 2")
    ways = [Placement(card, (place[0], place[1]))] if place else sitting.table.placements([card])
    if not ways:
        where = " on a free place" * sitting.game.rules.no_cover
        raise IllegalMoveError(f"no two piles in line give {card}{where}")
    if len(ways) > 1:
        example = listed((card, *ways[0].at))
        raise IllegalMoveError(f"{card} has {len(ways)} places; name one, such as {example}")
    sitting.lay(ways[0])
    if sitting.laid:
        _show(sitting)


def _hint(sitting: "Sitting") -> None:
    best, *others = sitting.advice()
    action, table, laid = best.action, sitting.game.table, tuple(sitting.laid)
    if isinstance(action, Play) and tuple(action.placements[: len(laid)]) == laid:
        action, table, laid = Play(action.placements[len(laid) :]), sitting.table, ()
    start = f"Hint: undo {count_cards(len(laid))}, and " if laid else "Hint: "
    words, lines = action_text(action), []
    if isinstance(action, Play):
        lines = chain_lines(table, action.placements)
        words = f"lay {count_cards(len(lines))}" if lines else "done"
    if best.chance == 1:
        return click.echo("\n".join([start + ("win." if laid else "this wins."), *lines]))
    lines += [f"  {move.chance:4.0%} if you {action_text(move.action)}" for move in others[:2]]
    click.echo(f"{start}{words}. Your chance to win is then {best.chance:.0%}.")
    click.echo("\n".join(lines))


def _pause(message: str, expected: str = "") -> bool:
    """Wait for a line, and say whether it begins the `expected` word."""
    click.echo(message)
    if (words := _ask()) and "quit".startswith(words[0]):
        raise _Quit
    return bool(words) and expected.startswith(words[0])


def _ask() -> list[str]:
    click.echo("> ", nl=False)
    line = sys.stdin.buffer.readline(1024) if sys.stdin else b""
    if not line:
        click.echo()
        raise _Quit
    text = line.decode(errors="replace").lower().replace("−", "-")
    return [word for word in re.split(r"[\s,;()]+", text) if word not in ("", "at")]


def _numbers(words: list[str]) -> list[int]:
    for word in words:
        if not _NUMBER.fullmatch(word):
            raise IllegalMoveError(f"{quoted(word)} is not a number")
    return list(map(int, words))
