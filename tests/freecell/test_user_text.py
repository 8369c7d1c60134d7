"""The one decoder of users' files."""

import pytest

from pioche.engine.errors import PiocheError
from pioche.engine.text import quoted
from pioche.solvers.inputs import decode, read_text

TEXT = "Donne numéro 617\n7D TD\n"


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_encodings_and_line_ends(encoding, line_end):
    assert decode(TEXT.replace("\n", line_end).encode(encoding), "file") == TEXT


def test_hidden_marks_and_wide_spaces():
    assert decode("7D\xa0T\u200bD ♠\ufe0f\x1a".encode(), "file") == "7D TD ♠"


def test_a_binary_file_is_refused():
    with pytest.raises(PiocheError, match="not a text file"):
        decode(b"PK\x03\x04\x14\x00\x06\x00\x08\x00!abcdefghijklmnop", "board.xlsx")


def test_the_limit_is_exact(tmp_path):
    (tmp_path / "file").write_text("x" * 1024)
    assert len(read_text(tmp_path / "file", limit=1024)) == 1024
    with pytest.raises(PiocheError, match="larger than the limit of 1,023 bytes"):
        read_text(tmp_path / "file", limit=1023)


@pytest.mark.parametrize(
    ("name", "cause"),
    [("", "is a folder"), ("gone", "no such file"), ("x" * 300, "cannot be read")],
)
def test_a_file_that_cannot_be_read(tmp_path, name, cause):
    with pytest.raises(PiocheError, match=cause):
        read_text(tmp_path / name, limit=1024)


def test_users_words_cannot_steer_a_terminal():
    assert quoted("\x1b[2Jé") == "'\\x1b[2Jé'"
    assert len(quoted("x" * 1000)) == 42
