"""Decks, tables, records and weights, as users bring them."""

import json
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pioche import djardin
from pioche.djardin import PiocheError
from pioche.engine.djardin.notation import parse_hand
from pioche.engine.djardin.record import record_line

SAMPLES = Path(__file__).parents[1] / "samples"
GAMES = SAMPLES / "djardin-games-1.jsonl"
reusing_a_file = settings(suppress_health_check=list(HealthCheck))


@pytest.fixture
def saved(tmp_path):
    def save(content, encoding="utf-8"):
        path = tmp_path / "file"
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return save


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "windows-1252"])
@pytest.mark.parametrize(
    "text",
    [
        "1 2 3 3 40",
        "My deck\r\n\r\n40, 3; 1-3  # small ones\r\n",
        "[1, 2, 3, 3, 40]",
        "```\n1E+00 2 3 3 4.0E+01\n```",
        "cards: 1.0\t2.0\t3.0\t3.0\t40.0",
        "value,count\n1,1\n2,1\n3,2\n40,1\nTotal,5",
        'Paquet\n"Quantité";"Valeur"\n1;1-2\n;\n2;3\n1;40',
    ],
)
def test_a_deck_in_any_form(saved, text, encoding):
    assert djardin.read_deck(saved(text, encoding)) == (1, 2, 3, 3, 40)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no card"),
        ("1 2\n3 four 5", "line 2: 'four' is not a card"),
        ("1,7\n2,7\n3,7", "two cards or a card and its count"),
        ("value,count\n#DIV/0!,7\n2,7", "line 2: '#DIV/0!' is not a card"),
        ("l 2 3 4\n5 6 7", "line 1: 'l' is not a card"),
        ("1 2 7x3", "value,count"),
        ("value,count\n1,500\n2,500", "limit of 512"),
        ("1 " * 40_000, "limit of 64 KiB"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_deck(saved, text, message):
    with pytest.raises(PiocheError, match=message):
        djardin.read_deck(saved(text))


@pytest.mark.parametrize("text", ["4 . / 17 2", "4,./17,2", "4 -\n17 2\n", "[[4, .], [17, 2]]"])
def test_a_table_in_any_form(text):
    assert dict(djardin.parse_table(text)) == {(0, 0): 4, (1, 0): 17, (1, 1): 2}


def test_the_sample_records_are_written_back_unchanged():
    assert "".join(map(record_line, djardin.read_records(GAMES))) == GAMES.read_text()


def test_records_that_other_tools_rewrote(saved):
    games = [json.loads(line) for line in GAMES.read_text().splitlines()]
    bare = [{key: value for key, value in game.items() if key != "rules"} for game in games]
    for text in json.dumps(games, indent=2), "\r\n\r\n".join(map(json.dumps, bare)):
        assert list(djardin.read_records(saved(text, "utf-16"))) == list(
            djardin.read_records(GAMES)
        )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 3}, "upgrade Pioche"),
        ({"winner": None}, "the winner is given as nobody"),
        ({"points": 99}, "the points are given as 99"),
        ({"turns": []}, "before the game is over"),
        ({"turns": [{"seat": 1, "pass": True}]}, "turn 1: seat 1 moves"),
        ({"turns": [{"seat": 0, "pass": True}]}, "turn 1: a pass is allowed only"),
        ({"table": [[90, 90], [1, 2]]}, "the deck holds too few of 90"),
        ({"hands": "none"}, "must be a list"),
    ],
)
def test_a_damaged_record_is_named_by_its_line(saved, change, message):
    first, second = GAMES.read_text().splitlines()[:2]
    with pytest.raises(PiocheError, match=f"line 2 .*{message}"):
        list(djardin.read_records(saved(f"{first}\n{json.dumps(json.loads(second) | change)}")))


@reusing_a_file
@given(st.data(), st.sampled_from(["null", "-1", "1e999", "[]", "{}", '"x"', "true", "9" * 30, ""]))
def test_no_damage_to_a_record_causes_a_traceback(saved, data, filler):
    words = GAMES.read_text().splitlines()[1].replace(",", " ,").replace("]", " ]").split()
    words[data.draw(st.integers(0, len(words) - 1))] = filler
    with suppress(PiocheError):
        assert all(record.ending() for record in djardin.read_records(saved(" ".join(words))))


@reusing_a_file
@given(st.binary() | st.text('0123456789 ,;.-/\n"valuecount²٣', max_size=60).map(str.encode))
def test_no_bytes_cause_a_traceback(saved, content):
    path, text = saved(content), content.decode(errors="replace")
    for read in (
        lambda: djardin.read_deck(path),
        lambda: list(djardin.read_records(path)),
        lambda: djardin.parse_table(text),
        lambda: parse_hand(text),
    ):
        with suppress(PiocheError):
            assert read()


@pytest.mark.parametrize(("version", "samples"), [(1, 0), (1, 8), (2, 8)])
def test_the_sample_weights_play(version, samples):
    bot = f"champion:samples={samples},weights={SAMPLES / f'djardin-weights-{version}.npz'}"
    assert djardin.match(bot, "greedy", games=200).bots[0].score > 0.7


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 3}, "upgrade Pioche"),
        ({"later_last": np.zeros(32)}, "must hold the arrays"),
        ({"linear": np.zeros(3)}, "in the shape"),
        ({"last": np.array([print], object)}, "not a weights file"),
    ],
)
def test_bad_weights_are_refused(tmp_path, change, message):
    np.savez(tmp_path / "bad.npz", **dict(np.load(SAMPLES / "djardin-weights-1.npz")) | change)
    with pytest.raises(PiocheError, match=message):
        djardin.built_in(f"champion:weights={tmp_path / 'bad.npz'}")
