"""Screenshots, through the networks, in Python and at the command line."""

import io
import json
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner

pytest.importorskip("PIL")

from PIL import Image

from pioche import freecell
from pioche.cli.main import main
from pioche.solvers.freecell.picture.network import WEIGHTS
from tests.picture.painting import MID_GAME, painted

PICTURE = painted(MID_GAME)


@pytest.fixture
def saved(tmp_path):
    def save(image, name="shot.png", **options):
        image.save(tmp_path / name, **options)
        return tmp_path / name

    return save


def run(*arguments, **options):
    return CliRunner().invoke(main, ["freecell", *map(str, arguments)], **options)


def scaled(factor):
    return PICTURE.resize((round(PICTURE.width * factor), round(PICTURE.height * factor)))


def on_a_desktop():
    screen = Image.new("RGB", (3000, 1700), "#ddd")
    screen.paste(PICTURE, (1700, 500))
    return screen


def turned():
    exif = Image.Exif()
    exif[0x0112] = 6  # As a phone notes that it was held upright.
    return PICTURE.rotate(90, expand=True), "shot.jpg", {"exif": exif}


@pytest.mark.parametrize(
    ("image", "name", "options"),
    [
        (scaled(0.55), "shot.png", {}),
        (scaled(2.2), "shot.JPEG", {"quality": 50}),
        (PICTURE, "shot.webp", {}),
        (PICTURE, "shot.txt", {"format": "PNG"}),
        (PICTURE.convert("CMYK"), "shot.jpg", {}),
        (PICTURE.quantize(32), "shot.png", {"transparency": 0}),
        (Image.fromarray(np.asarray(PICTURE.convert("L")) * np.uint16(257)), "shot.png", {}),
        (on_a_desktop(), "shot.png", {}),
        turned(),
    ],
)
def test_a_picture_is_read_however_it_was_saved(saved, image, name, options):
    assert freecell.read_board(saved(image, name, **options)) == MID_GAME


def test_another_game_is_read_by_its_rules(saved):
    board = freecell.deal(5, freecell.Rules("seahaven"))
    path = saved(painted(board, "cells in the middle"))
    assert run("deal", path, "--game", "seahaven").stdout == f"{board.text_with_rules()}\n"
    refused = run("deal", path)
    assert refused.exit_code == 2
    assert "10 columns are in sight, but the game has 8; give --columns 10" in refused.stderr


def test_a_picture_is_a_source_like_a_board_file(saved, tmp_path):
    (text := tmp_path / "board.txt").write_text(str(MID_GAME))
    path = saved(PICTURE)
    assert run("deal", path, "--json").stdout == run("deal", text, "--json").stdout
    assert run("deal", "-", input=path.read_bytes()).stdout == f"{MID_GAME}\n"
    verdicts = (json.loads(run("solve", each, "--json").stdout)["verdict"] for each in (path, text))
    assert set(verdicts) == {freecell.solve(MID_GAME).verdict}
    assert freecell.survey(boards=tmp_path).deals == 2


def test_doubtful_cards_are_named_and_the_best_reading_is_printed(saved):
    path = saved(painted(MID_GAME, blank=("7D", "7H")))
    result = run("solve", path)
    assert result.exit_code == 2
    assert "(column 1) may be 7" in result.stderr and "(column 5) may be 7" in result.stderr
    mended = result.stdout.replace(": 7H TD", ": 7D TD").replace("8D 7D", "8D 7H")
    assert freecell.Board.parse(mended) == MID_GAME
    with pytest.raises(freecell.DoubtfulPictureError) as doubt:
        freecell.read_board(path)
    assert f"{doubt.value.text}\n" == result.stdout


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (PICTURE.crop((0, 0, PICTURE.width, 360)), "cut off"),
        (PICTURE.crop((0, 190, PICTURE.width, 1000)), "cut off"),
        (PICTURE.crop((0, 0, 620, 1000)), "cut off"),
        (Image.effect_mandelbrot((900, 600), (-2, -1, 1, 1), 50), "no game of FreeCell"),
        (Image.new("RGB", (1, 1)), "no game of FreeCell"),
        (Image.new("1", (8000, 5001)), "limit of 40 million pixels"),
    ],
)
def test_a_picture_of_no_whole_game_is_refused_with_the_reason(saved, image, cause):
    result = run("deal", saved(image))
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP"])
@pytest.mark.parametrize("length", [14, 3000])
def test_a_file_that_was_cut_short_is_refused(kind, length):
    PICTURE.save(file := io.BytesIO(), kind)
    result = run("deal", "-", input=file.getvalue()[:length])
    assert (result.exit_code, "damaged picture" in result.stderr) == (2, True)


def test_a_file_past_the_limit_is_refused():
    assert "limit of 32 MiB" in run("deal", "-", input=b"\x89PNG" + bytes(2**25)).stderr


def test_the_extra_is_named_if_it_is_missing(saved, monkeypatch):
    path = saved(PICTURE)
    monkeypatch.setitem(sys.modules, "PIL", None)
    assert "needs the `picture` extra" in run("deal", path).stderr


def test_the_reader_needs_numpy_alone_and_little_room():
    script = "import sys, pioche.solvers.freecell.picture.reading; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"PIL", "numba", "torch"} & set(loaded)
    assert WEIGHTS.stat().st_size < 10**6
