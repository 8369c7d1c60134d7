"""`pioche serve`."""

import threading
from pathlib import Path

import click

from pioche.cli.common import examples, notice
from pioche.engine.extras import needs_extra


@click.command(
    short_help="Play both games in the browser.",
    epilog=examples("pioche serve", "pioche serve --port 0 --no-browser"),
)
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8617, show_default=True, metavar="N",
    help="The port, on loopback; 0 takes any free one.",
)  # fmt: skip
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@click.option(
    "--games", type=click.Path(dir_okay=False, path_type=Path), metavar="FILE",
    default=lambda: Path(click.get_app_dir("pioche"), "games.sqlite"),
    help="Where the games are kept.  [default: games.sqlite in your settings' folder]",
)  # fmt: skip
def serve(port: int, no_browser: bool, games: Path) -> None:
    """Play both games in the browser, with the solver at your side.

    The first line printed is the address. Every move is saved. Ctrl-C stops the server.
    """
    import webbrowser

    with needs_extra("web", "The web app"):
        from pioche.web import server

    def listening(address: str) -> None:
        click.echo(address)
        notice(f"Games are kept in {games}. Ctrl-C stops the server.")
        if not no_browser:  # In a thread, since a terminal's browser returns only when it is left.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    server.serve(port, games, listening)
