"""Take screenshots of KPat, Aisleriot and PySolFC under Xvfb, each with its board's file.

    dbus-run-session python -m scripts.picture.programs SHARE FOLDER

It needs Debian's xvfb, xdotool, dbus, kpat, aisleriot and gnome-cards-data, and for PySolFC, which
runs from SHARE (see train.py), attrs and configobj.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import click
from PIL import Image, ImageGrab

from pioche import freecell
from pioche.engine.freecell.rules import SUITS, card_of
from scripts.picture.decks import UNSEEN_DECKS

SCREENS = [(1920, 1080), (1366, 768), (1280, 1024), (1024, 768), (1600, 900), (2560, 1440)]
KPAT_THEMES = ["ancientegypt", "cleangreen", "greenblaze", "royalhearts"]
# It lays the cards out once the game is dealt. PySolFC's suits run clubs, spades, hearts, diamonds.
PYSOL = """
import json, sys
piles, title, options = json.loads(sys.argv.pop())
from pysollib.init import init
init()
from pysollib.app import Application
from pysollib.game import Game
from pysollib.main import main
def lay_out(game, *_, **__):
    stacks = [*game.s.reserves, *game.s.foundations, *game.s.rows]
    held = [stack.removeCard() for stack in stacks for _ in list(stack.cards)]
    cards = {4 * card.rank + (0, 3, 2, 1)[card.suit]: card for card in held}
    for stack, pile in zip(stacks, piles):
        for card in pile:
            stack.addCard(cards[card])
    game.top.after(100, lambda: print("ready", flush=True))
def set_options(app):
    app.opt.setDefaults(app.top)
    vars(app.opt).update(options)
    app.opt.cardset[0][0] = app.opt.cardset[1][0] = app.opt.cardset[1][1] = (title, "")
Game.autoPlay, Application.loadOptions = lay_out, set_options
main(sys.argv)
"""

Piles = list[Sequence[freecell.Card]]  # The cells, the foundations and the columns.


def kpat(piles: Piles, deck: str, home: Path, share: Path, rng: random.Random) -> list[str]:
    theme = rng.choice(KPAT_THEMES)
    settings = f"[General Settings]\nAutodrop=false\nSolver=false\nCardname=svg-{deck}\n"
    (home / "kpatrc").write_text(f"{settings}[KgTheme]\nTheme=themes/{theme}.desktop\n")
    kinds = ("freecell", 4), ("target", 4), ("store", 8)
    names = [f"{kind}{index}" for kind, count in kinds for index in range(count)]
    lines = ['<kpat-game game-type="freecell" deal-number="1"><state current="true">']
    for name, pile in zip(names, piles, strict=True):
        lines.append(f'<move pile="{name}" position="0">')
        numbers = ((card << 16) | (card.suit << 8) | (card.rank + 1) for card in pile)
        lines += [f'<card id="{number}" turn="face-up"/>' for number in numbers]
        lines.append("</move>")
    (home / "game.kpat").write_text("\n".join([*lines, "</state></kpat-game>"]))
    return ["/usr/games/kpat", str(home / "game.kpat")]


def aisleriot(piles: Piles, deck: str, home: Path, share: Path, rng: random.Random) -> list[str]:
    """Aisleriot saves no games, so this is its own FreeCell with another deal."""
    (home / "gnome-games").mkdir()
    (home / "gnome-games/aisleriot").write_text(f"[Aisleriot Config]\nTheme={deck}.svgz\n")
    slots = (" ".join(f"({c.rank + 1} {c.suit} #t)" for c in reversed(pile)) for pile in piles)
    laying = " ".join(f"(set-cards! {slot} '({cards}))" for slot, cards in enumerate(slots))
    (home / "position.scm").write_text(
        '(use-modules (aisleriot interface) (aisleriot api)) (primitive-load-path "freecell")'
        f"(set-lambda! 'new-game (lambda () (let ((size (new-game))) {laying} size)))"
    )
    return ["/usr/games/sol", "--variation=position"]


def pysol(piles: Piles, deck: str, home: Path, share: Path, rng: random.Random) -> list[str]:
    folder = share / "games/pysolfc"
    title = (folder / f"cardset-{deck}/config.txt").read_text().splitlines()[1].split(";")[1]
    options = {"splashscreen": False, "animations": 0, "auto_scale": rng.random() < 0.6}
    (script := home / "position.py").write_text(PYSOL)
    for path in folder.iterdir():
        (home / path.name).symlink_to(path)
    wishes = json.dumps([piles, title, options])
    return [sys.executable, str(script), "--game=FreeCell", "--nosound", wishes]


PROGRAMS = {"kpat": (kpat, "kde"), "aisleriot": (aisleriot, "gnome"), "pysolfc": (pysol, "pysol")}


def screenshot(command: list[str], home: Path, screen: tuple[int, int], part: float) -> Image.Image:
    """The screen, once the program's window takes this part of it and nothing moves."""
    geometry = "{}x{}x24".format(*screen)
    server = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", geometry]
    with subprocess.Popen(server, stdout=subprocess.PIPE, text=True) as xvfb:
        assert xvfb.stdout
        display = f":{xvfb.stdout.readline().strip()}"
        folders = "HOME", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR", "GUILE_LOAD_PATH"
        settings = os.environ | dict.fromkeys(folders, str(home))
        settings |= {"DISPLAY": display, "NO_AT_BRIDGE": "1", "GSETTINGS_BACKEND": "memory"}
        program = subprocess.Popen(command, env=settings, stdout=subprocess.PIPE, cwd=home)
        try:
            if program.stdout and command[0] == sys.executable:
                program.stdout.readline()
            find = ["search", "--sync", "--onlyvisible", "--name", "Patience|Position|FreeCell"]
            size = [str(round(length * part)) for length in screen]
            resize = ["windowmove", "0", "0", "windowsize", *size, "mousemove", *map(str, screen)]
            subprocess.run(["xdotool", *find, *resize], env=settings, check=True, timeout=240)
            # A busy machine may leave the screen still while the program has work to do.
            status, quiet = Path(f"/proc/{program.pid}/stat"), 0
            while quiet < 12:
                time.sleep(0.1)
                quiet = quiet + 1 if ") S " in status.read_text() else 0
            return ImageGrab.grab(xdisplay=display)
        finally:
            program.kill()
            program.wait()
            xvfb.terminate()


@click.command(help=__doc__)
@click.argument("share", type=click.Path(exists=True, path_type=Path))
@click.argument("folder", type=Path)
@click.option("--count", default=100)
@click.option("--first", default=1, help="The first deal, which seeds its picture.")
def main(share: Path, folder: Path, count: int, first: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(first, first + count):
        rng, name = random.Random(number), list(PROGRAMS)[number % len(PROGRAMS)]
        prepare, maker = PROGRAMS[name]
        deck = UNSEEN_DECKS[maker][number // len(PROGRAMS) % len(UNSEEN_DECKS[maker])]
        board = freecell.deal(number)
        moves = freecell.solve(board, method="fast").moves
        board = board.play(*moves[: int(len(moves) * max(0, rng.uniform(-0.2, 0.8)))])
        suits = [0, 3, 2, 1] if name == "pysolfc" else rng.sample(range(SUITS), SUITS)
        homes = [[card_of(rank, suit) for rank in range(board.foundations[suit])] for suit in suits]
        piles = [*([card] if card else [] for card in board.cells), *homes, *board.columns]
        with tempfile.TemporaryDirectory() as home:
            command = prepare(piles, deck, Path(home), share.resolve(), rng)
            image = screenshot(command, Path(home), rng.choice(SCREENS), rng.choice([1, 1, 0.8]))
        path = folder / f"{name}-{deck.replace('-', '_')}_{number}"
        image.save(path.with_suffix(rng.choice([".png", ".png", ".jpg", ".webp"])))
        path.with_suffix(".txt").write_text(f"{board}\n")


if __name__ == "__main__":
    main()
