"""How soon the web app says whether a game can still be won, over HTTP to a real server."""

import json
import random
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from subprocess import PIPE, Popen
from typing import Any
from urllib.parse import urlsplit

import click

from scripts.speed.measuring import program

_SLIPS = 0.3  # The share of moves that the player makes at random.
_MOVES_WHEN_LOST = 3  # Before the player notices, and goes back.
_LONGEST_GAME = 150
_TARGET_MS = 100


@click.command()
@click.option("--deals", type=click.IntRange(1), default=40, show_default=True)
@click.option("--game", default="freecell", show_default=True)
@click.option("--cells", type=int)
def main(deals: int, game: str, cells: int | None) -> None:
    """Time each move of a fallible player, from sending it until its status has arrived.

    The player follows the solver, but makes 3 moves in 10 at random. In a lost game it plays
    three more, then goes back to the last position that could be won.
    """
    rules = {"game": game} if cells is None else {"game": game, "cells": cells}
    with _server() as connection:
        list(_play(connection, deals + 1, rules))  # Loads the kernels.
        timed = [move for deal in range(1, deals + 1) for move in _play(connection, deal, rules)]
    times = [milliseconds for milliseconds, _ in timed]
    verdicts = Counter(verdict for _, verdict in timed)
    percentiles = statistics.quantiles(times, n=100, method="inclusive")
    click.echo(f"{len(times):,} positions: {', '.join(f'{n:,} {v}' for v, n in verdicts.items())}")
    click.echo(
        f"median {percentiles[49]:.1f} ms, 95% {percentiles[94]:.1f} ms, "
        f"99% {percentiles[98]:.1f} ms, worst {max(times):.0f} ms; "
        f"{sum(ms <= _TARGET_MS for ms in times) / len(times):.1%} within {_TARGET_MS} ms"
    )


def _play(connection: HTTPConnection, deal: int, rules: Any) -> Iterator[tuple[float, str]]:
    def ask(path: str, **body: Any) -> Any:
        headers = {"Content-Type": "application/json"}
        connection.request("POST", f"/api/freecell/{path}", json.dumps(body).encode(), headers)
        answer = json.loads(connection.getresponse().read().splitlines()[-1])
        if "error" in answer:
            raise click.ClickException(answer["error"])
        return answer.get("result", answer)

    rng, game = random.Random(deal), ask("new", deal=str(deal), rules=rules)
    verdict, winnable = ask("status", id=game["id"])["verdict"], 0
    details: dict[str, Any]
    plan: list[Any] = []  # The rest of a solution, until the player strays from it.
    for _ in range(_LONGEST_GAME):
        if game["won"] or (verdict != "solved" and not game["played"]):
            return
        if not game["legal"] or game["played"] > winnable + _MOVES_WHEN_LOST:
            path, details, plan = "go", {"played": winnable}, []
        elif verdict == "solved" and rng.random() > _SLIPS:
            plan = plan or ask("solve", id=game["id"])["line"]
            path, details = "move", {"move": plan.pop(0)[0]}
        else:
            path, details, plan = "move", {"move": rng.choice(game["legal"])}, []
        began = time.perf_counter()
        game = ask(path, id=game["id"], **details)
        verdict = ask("status", id=game["id"])["verdict"]
        yield 1000 * (time.perf_counter() - began), verdict
        winnable = game["played"] if verdict == "solved" else winnable


@contextmanager
def _server() -> Iterator[HTTPConnection]:
    with tempfile.TemporaryDirectory() as folder:
        command = [program("pioche"), "serve", "--port", "0", "--no-browser"]
        command += ["--games", str(Path(folder, "games.sqlite"))]
        log = Path(folder, "log")
        with (
            log.open("w") as errors,
            Popen(command, stdout=PIPE, stderr=errors, text=True) as server,
        ):
            try:
                address = server.stdout.readline() if server.stdout else ""
                if not address:
                    raise click.ClickException(f"The server did not start. {log.read_text()}")
                with closing(HTTPConnection(urlsplit(address.strip()).netloc)) as connection:
                    yield connection
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
