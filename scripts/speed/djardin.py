"""Djardin's speed on one core: `python -m scripts.speed.djardin [CASE ...]`."""

import time
from collections.abc import Callable
from statistics import median
from threading import Event
from typing import Any

import click
import numpy as np

from pioche.benchmarks.matches.games import Games
from pioche.benchmarks.matches.matches import run_match
from pioche.engine.djardin.game import deal, shuffle_seed, without
from pioche.engine.djardin.packed.packing import Batch, packer_for
from pioche.engine.djardin.rules import STANDARD
from pioche.engine.djardin.table import Table
from pioche.solvers.djardin.bots.simple import Greedy
from pioche.solvers.djardin.playouts import longest_chain
from pioche.solvers.djardin.playouts import playouts as play_out
from scripts.speed.measuring import case_command

_RUNS = 3


def greedy(size: float) -> None:
    """Whole matches of exact greedy against itself."""
    games, _ = _match_rates("greedy", _scaled(100_000, size))
    click.echo(f"  {games:,.0f} games a second")


def random(size: float) -> None:
    """Whole matches of random play. An action is a turn: a whole chain counts once."""
    games, turns = _match_rates("random", _scaled(100_000, size))
    click.echo(f"  {turns:,.0f} actions a second, {games:,.0f} games a second")


def playouts(size: float) -> None:
    """The public `playouts` with `random`, from an opening view, in calls of several sizes."""
    view = deal().view()
    play_out(view)
    for count in 100, 1_000, _scaled(100_000, size):
        calls = range(max(_scaled(100_000, size) // count, _RUNS))
        runs = [_timed(play_out, view, count=count, seed=seed) for seed in calls]
        rate = median(found.actions / seconds for found, seconds in runs)
        click.echo(f"  {count:,} a call: {rate:,.0f} actions a second")


def chains(size: float) -> None:
    """The exact search on 100,000 opening hands."""
    batch, bot, never = Batch(packer_for(STANDARD), 2, 1), Greedy(), Event()
    seating, seconds, wins = np.zeros((1, 2), np.int64), [], 0
    for shuffle in [0, *range(_scaled(100_000, size))]:  # The first loads the kernels.
        batch.deal(np.array([shuffle_seed(0, shuffle)]), seating)
        games = batch.call(0, seating)
        began = time.perf_counter()
        bot.choose(batch.seen, games, never)
        seconds.append(time.perf_counter() - began)
        batch.make_moves(games)
        wins += len(seconds) > 1 and batch.tables[0].over
    milliseconds = 1000 * np.array(seconds[1:])
    click.echo(
        f"  mean {milliseconds.mean():.4f} ms, slowest {milliseconds.max():.2f} ms "
        f"(shuffle {milliseconds.argmax()}); {wins / len(milliseconds):.2%} win at once"
    )


def brute_force(size: float) -> None:
    """`longest_chain` beside a plain search of every chain, on 200 opening hands."""
    views = [deal(shuffle=shuffle).view() for shuffle in range(_scaled(200, size))]
    longest_chain(views[0].table, views[0].hand)
    ours = [_timed(longest_chain, view.table, view.hand) for view in views]
    plain = [_timed(_longest_by_brute_force, view.table, view.hand) for view in views]
    if [len(chain) for chain, _ in ours] != [length for length, _ in plain]:
        raise click.ClickException("The two searches disagree.")
    for name, runs in ("longest_chain", ours), ("brute force", plain):
        milliseconds = [1000 * seconds for _, seconds in runs]
        click.echo(
            f"  {name}: mean {np.mean(milliseconds):.3f} ms, slowest {max(milliseconds):.1f}"
        )


def environments(size: float) -> None:
    """Steps a second, with observations, resets and a random choice from each mask."""
    from pioche.rl import MultiAgentEnv, SingleAgentEnv

    draws = np.random.default_rng(0).random(_scaled(200_000, size)).tolist()
    for name, walk, env in (
        ("PettingZoo", _walk_with_all_agents, MultiAgentEnv()),
        ("Gymnasium, against greedy", _walk_alone, SingleAgentEnv("greedy")),
    ):
        walk(env, draws[:100])
        seconds = median(_timed(walk, env, draws)[1] for _ in range(_RUNS))
        click.echo(f"  {name}: {len(draws) / seconds:,.0f} steps a second")


CASES = {
    case.__name__.replace("_", "-"): case
    for case in (greedy, random, playouts, chains, brute_force, environments)
}


def _scaled(count: int, size: float) -> int:
    return 2 * max(1, round(count * size / 2))


def _timed(function: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, float]:
    began = time.perf_counter()
    return function(*arguments, **options), time.perf_counter() - began


def _match_rates(bot: str, games: int) -> tuple[float, float]:
    run_match(work := Games([bot, bot]), 1)
    runs = [_timed(run_match, work, -(-games // 2), jobs=1) for _ in range(_RUNS)]
    rate = games / median(seconds for _, seconds in runs)
    return rate, rate * runs[0][0].mean_turns


def _longest_by_brute_force(table: Table, hand: tuple[int, ...]) -> int:
    """It stops at a win, and has no other shortcut."""
    longest = 0
    for placement in table.placements(hand):
        rest = _longest_by_brute_force(table.lay(placement), without(hand, [placement.card]))
        if (longest := max(longest, 1 + rest)) == len(hand):
            break
    return longest


def _any_legal(seen: Any, draw: float) -> int:
    (legal,) = seen["action_mask"].view(np.bool_).nonzero()
    return legal[int(draw * len(legal))]


def _walk_with_all_agents(env: Any, draws: list[float]) -> None:
    env.reset(seed=0)
    for draw in draws:
        seen, _, is_over, _, _ = env.last()
        while is_over:
            env.reset()
            seen, _, is_over, _, _ = env.last()
        env.step(_any_legal(seen, draw))


def _walk_alone(env: Any, draws: list[float]) -> None:
    seen, _ = env.reset(seed=0)
    for draw in draws:
        seen, _, is_over, _, _ = env.step(_any_legal(seen, draw))
        if is_over:
            seen, _ = env.reset()


@case_command(CASES)
def main(cases: tuple[str, ...], size: float) -> None:
    """Time the engine, the chain search and the environments. With no CASE, run them all."""
    for name in cases or CASES:
        click.echo(f"{name}: {CASES[name].__doc__}")
        CASES[name](size)


if __name__ == "__main__":
    main()
