"""The commands that study a position or a recorded game: turn, advise, analyse and replay."""

import functools
import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from pioche.cli.common import ANY_PATH, examples, json_option, notice, print_json
from pioche.cli.djardin.options import (
    action_text,
    chain_lines,
    count_cards,
    game_option,
    laying_options,
    listed,
    placements_with_sums,
    read_game,
    rule_options,
    show_house_rules,
    show_table,
    table_option,
    turn_text,
)
from pioche.djardin_files import read_records
from pioche.engine.djardin.game import without
from pioche.engine.djardin.notation import (
    action_document,
    parse_hand,
    parse_last_turns,
    parse_table,
)
from pioche.engine.djardin.positions import describe_view
from pioche.engine.djardin.record import Record, record_document
from pioche.engine.djardin.rules import MAX_PLAYERS, MAX_VALUE, Kind, Play, Rules
from pioche.engine.djardin.table import Table
from pioche.engine.errors import Message, PiocheError
from pioche.engine.text import printable, quoted, source_name
from pioche.files import check_outputs, output_file

if TYPE_CHECKING:
    from pioche.solvers.djardin.advice import JudgedTurn, RatedMove

_SHOWN = 8
_hand_option = click.option(
    "--hand", "cards", required=True, metavar="CARDS", help="Your cards, with commas between."
)


@click.command(
    epilog=examples(
        'pioche djardin turn --table "4 10 / 17 2" --hand 5,14,19,24,36,40,50',
        'pioche djardin turn --table "3 4 7 / . 2 ." --hand 8,11,90 --json',
    )
)
@table_option
@_hand_option
@laying_options
@json_option
def turn(tops: str, cards: str, rules: Rules, as_json: bool) -> None:
    """Find a longest chain for a hand, and so a win if there is one."""
    from pioche.solvers.djardin.playouts import longest_chain

    table, hand = parse_table(tops, rules=rules), parse_hand(cards)
    chain = longest_chain(table, hand)
    left = without(hand, (card for card, _ in chain))
    if as_json:
        laid = {"wins": not left, "placements": placements_with_sums(table, chain), "left": left}
        return print_json(laid | {"cut_short": chain.cut_short})
    if not chain:
        click.echo("No card can be laid.")
    elif left:
        title = "The search gave up. Its longest chain" if chain.cut_short else "A longest chain"
        click.echo(f"{title} lays {count_cards(len(chain))}, and leaves {listed(left)}.")
    else:
        click.echo("This chain lays the whole hand, and wins.")
    for line in chain_lines(table, chain):
        click.echo(line)
    show_table(functools.reduce(Table.lay, chain, table), (at for _, at in chain))


@click.command(
    short_help="Rank the moves at a real table.",
    epilog=examples(
        'pioche djardin advise --table "4 10 / 17 2" --hand 3,5,6,14,19,48,81,90',
        'pioche djardin advise --table "4 10 / 17 2" --hand 3,81 --opponents 9,7 --drawn 9',
        'pioche djardin advise --table "4 10 / 17 2" --hand 3,81 --last-turns "exchange 3"',
    ),
)
@table_option
@_hand_option
@click.option(
    "--opponents", metavar="SIZES",
    help="How many cards each other player holds, in the order of play.  [default: as dealt]",
)  # fmt: skip
@click.option(
    "--last-turns", metavar="TURNS",
    help="What each of them just did: 'exchange N', 'play N', 'replace' or '?', with commas "
    "between.  [default: guessed from the sizes of the hands]",
)  # fmt: skip
@click.option(
    "--covered", metavar="CARDS", help="Cards out of play: under the top ones, or your discards."
)
@click.option(
    "--drawn", type=click.IntRange(0, MAX_VALUE), metavar="CARD",
    help="Rank the piles for this card, which you have drawn to replace one.",
)  # fmt: skip
@rule_options
@json_option
def advise(
    tops: str,
    cards: str,
    opponents: str | None,
    last_turns: str | None,
    covered: str | None,
    drawn: int | None,
    rules: Rules,
    as_json: bool,
) -> None:
    """Rank the moves at a real table by your chance to win after each."""
    from pioche.solvers.djardin import advice

    table = parse_table(tops, rules=rules)
    sizes = None if opponents is None else _numbers(opponents, "--opponents")
    turns = None if last_turns is None else parse_last_turns(last_turns)
    if sizes is None and turns:
        sizes = tuple(_size_after(turn, rules) for turn in turns)
    gone = _numbers(covered, "--covered") if covered else ()
    view = describe_view(table, parse_hand(cards), sizes, covered=gone, rules=rules)
    moves = advice.advise(view, drawn=drawn, last_turns=turns)
    if as_json:
        rated = [_move_document(move, drawn) for move in moves]
        return print_json({"moves": rated, "cut_short": moves.cut_short})
    click.echo("chance  move")
    for move in moves[:_SHOWN]:
        click.echo(f"{move.chance:6.1%}  {action_text(move.action)}")
    if isinstance(best := moves[0].action, Play):
        title = "This chain wins:" if moves[0].wins else "The first, with its sums:"
        click.echo("\n".join(["", title, *chain_lines(table, best.placements)]))
    if moves.cut_short:
        click.echo(f"\n{Message('win_search_cut_short')}")


def _move_document(move: "RatedMove", drawn: int | None = None) -> dict[str, Any]:
    return {"chance": move.chance, **action_document(move.action, drawn)}


def _size_after(turn: tuple[Kind, int] | None, rules: Rules) -> int:
    """The size of a hand whose only turn this was, or the least that allows the turn."""
    (kind, count), dealt = turn or ("replace", 1), rules.hand_size
    sizes = {"exchange": max(dealt, count) + rules.extra_draw, "play": max(dealt - count, 1)}
    return sizes.get(kind, dealt)


def _numbers(text: str, flag: str) -> tuple[int, ...]:
    try:
        return parse_hand(text)
    except PiocheError:
        raise PiocheError(f"{flag} takes whole numbers, such as 8,7, not {quoted(text)}") from None


@click.command(
    short_help="Judge a recorded game, or rank a bot's mistakes.",
    epilog=examples(
        "pioche djardin analyse games.jsonl --game 7",
        "pioche djardin analyse games.jsonl --all --bot mybot.py:MyBot",
    ),
)
@click.argument("file", type=ANY_PATH)
@game_option
@click.option(
    "--seat", "seats", type=click.IntRange(0, MAX_PLAYERS - 1), multiple=True,
    help="Judge only this seat's turns.",
)  # fmt: skip
@click.option(
    "--all", "whole_file", is_flag=True,
    help="Judge every game, and rank each bot's kinds of mistake by their cost.",
)  # fmt: skip
@click.option("--bot", metavar="NAME", help="As --all, for this bot alone.")
@json_option
def analyse(
    file: str, number: int, seats: tuple[int, ...], whole_file: bool, bot: str | None, as_json: bool
) -> None:
    """Judge each turn of a recorded game, or of all, from what its seat could see."""
    if not whole_file and bot is None:
        return _analyse_game(file, number, seats, as_json)
    if click.get_current_context().get_parameter_source("number") != ParameterSource.DEFAULT:
        raise click.UsageError("--all and --bot judge every game, so leave out --game.")
    from pioche.benchmarks.matches.mistakes import mistakes

    progress = sys.stderr is not None and sys.stderr.isatty()
    bots = mistakes(read_records(file), bot=bot, seats=seats, progress=progress)
    if as_json:
        return print_json({"bots": list(map(asdict, bots))})
    click.echo("\n\n".join(map(str, bots)))


def _analyse_game(file: str, number: int, seats: tuple[int, ...], as_json: bool) -> None:
    from statistics import fmean

    from pioche.solvers.djardin import advice

    record, _ = read_game(file, number, check_all=False)
    turns = advice.analyse(record, seats or None)
    if as_json:
        return print_json({"game": number, "turns": list(map(_turn_document, turns))})
    click.echo("turn  seat  chance    loss  move")
    for judged in turns:
        start = f"{judged.number:4}  {judged.turn.seat:4}  {judged.chance:6.1%}  {judged.loss:6.1%}"
        pile = "".join(f", with {card} at {at}" for card, at in judged.turn.placements[:1])
        words = action_text(judged.action)
        click.echo(f"{start}  {words}{pile * (judged.turn.kind == 'replace')}")
        if judged.loss >= advice.NOISE and judged.best.action != judged.action:
            click.echo(f"{judged.best.chance:18.1%}  better  {action_text(judged.best.action)}")
        if judged.loss >= advice.NOISE and judged.better_pile:
            click.echo(f"{'better':>26}  {action_text(judged.better_pile)}")
        if judged.cut_short:
            click.echo(f"{'':28}{Message('win_search_cut_short')}")
    click.echo(f"\n{printable(record.ending())}")
    for seat in sorted({judged.turn.seat for judged in turns}):
        lost = fmean(judged.loss for judged in turns if judged.turn.seat == seat)
        click.echo(f"{printable(record.bots[seat])} (seat {seat}) gave up {lost:.1%} a turn.")


def _turn_document(judged: "JudgedTurn") -> dict[str, Any]:
    names = "chance", "loss", "drawn", "better_pile", "cut_short"
    return {
        "turn": judged.number,
        "seat": judged.turn.seat,
        **{name: getattr(judged, name) for name in names},
        "played": action_document(judged.action),
        "best": _move_document(judged.best),
    }


@click.command(
    epilog=examples(
        "pioche djardin replay games.jsonl",
        "pioche djardin replay games.jsonl --game 7 --html game.html",
    )
)
@click.argument("file", type=ANY_PATH)
@game_option
@click.option("--html", type=ANY_PATH, metavar="FILE", help="Also write a page that plays it.")
@json_option
def replay(file: str, number: int, html: str | None, as_json: bool) -> None:
    """Check every game in FILE against the rules, and show one."""
    check_outputs(html, inputs=[file])
    shown, games = read_game(file, number, check_all=True)
    total = f"{games:,} game{'s' * (games != 1)}"
    if html is not None:
        from pioche.pages.djardin import game_page

        with output_file(html) as page:
            page.write(game_page(shown))
        notice(f"Wrote {source_name(html)}.")
    if as_json:
        return print_json({"games": games, "game": number, "record": record_document(shown)})
    click.echo(f"{total} checked against the rules. Game {number}:\n")
    _show(shown)


def _show(record: Record) -> None:
    names = [f"{printable(bot)} (seat {seat})" for seat, bot in enumerate(record.bots)]
    for name, hand in zip(names, record.hands, strict=True):
        click.echo(f"{name} holds {listed(hand)}")
    show_house_rules(record.rules)
    show_table(record.table)
    games = record.positions()
    for number, turn in enumerate(record.turns, 1):
        before, after = games[number - 1].table, games[number].table
        click.echo(f"{number}. {turn_text(turn, before, names[turn.seat], face_up=True)}")
        if turn.placements:
            show_table(after, (at for _, at in turn.placements))
    click.echo(printable(record.ending()))
