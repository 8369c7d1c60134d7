import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from pioche import PiocheError, freecell
from pioche.files import check_outputs, output_file


def test_a_failure_leaves_the_old_file_alone(tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text("old")
    with pytest.raises(PiocheError, match="no space"), output_file(path) as file:
        file.write("new")
        raise OSError(28, "No space left on device")
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"


def test_ctrl_c_keeps_the_old_file_and_what_was_written(tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), output_file(path) as file:
        file.write("new")
        raise KeyboardInterrupt
    contents = {file.name: file.read_text() for file in tmp_path.iterdir()}
    assert contents == {"rows.csv": "old", "rows.csv.partial": "new"}


def test_what_cannot_replace_its_file_is_kept(tmp_path, monkeypatch, caplog):
    path, replace = tmp_path / "rows.csv", Path.replace

    def as_on_windows(draft, target):
        if target == path:
            raise PermissionError(13, "Access is denied")
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    with pytest.raises(PiocheError, match="access is denied"), output_file(path) as file:
        file.write("new")
    assert (tmp_path / "rows.csv.partial").read_text() == "new" and ".partial" in caplog.text


def test_work_that_fails_keeps_what_it_wrote(tmp_path):
    with pytest.raises(PiocheError, match="cluster"), output_file(tmp_path / "rows") as file:
        file.write("new")
        raise PiocheError("The cluster failed.")
    assert (tmp_path / "rows.partial").read_text() == "new"


def test_the_next_run_removes_a_killed_runs_draft_and_no_living_one(tmp_path):
    program = (
        "import os; from pioche.files import output_file\nwith output_file('killed'): os._exit(9)"
    )
    with output_file(tmp_path / "living") as file:
        for _ in range(3):
            subprocess.run([sys.executable, "-c", program], cwd=tmp_path)
        assert len(list(tmp_path.iterdir())) == 2
        file.write("whole")
    assert (tmp_path / "living").read_text() == "whole"


def test_a_folder_that_refuses_files_is_tried_once(tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError(13, "Permission denied")

    with monkeypatch.context() as patch, pytest.raises(PiocheError, match="permission denied"):
        patch.setattr(os, "open", refuse)
        patch.setattr(sys, "platform", "win32")
        check_outputs(tmp_path / "rows")


def test_a_link_and_the_permissions_survive(tmp_path):
    path, link = tmp_path / "rows.csv", tmp_path / "link"
    path.touch(0o600)
    link.symlink_to(path)
    with output_file(link) as file:
        file.write("new")
    assert link.is_symlink() and path.read_text() == "new" and path.stat().st_mode & 0o777 == 0o600


def test_a_pipe_is_written_in_place(tmp_path):
    pipe, received = tmp_path / "pipe", []
    os.mkfifo(pipe)
    reader = threading.Thread(target=lambda: received.append(pipe.read_text()), daemon=True)
    reader.start()
    with output_file(pipe) as file:
        file.write("new")
    reader.join(10)
    assert received == ["new"]


@pytest.mark.parametrize(
    ("name", "message"),
    [(".", "is a folder"), ("new/", "is a folder"), ("no/x", "no folder"), ("x" * 300, "too long")],
)
def test_paths_that_cannot_be_written(tmp_path, name, message):
    with pytest.raises(PiocheError, match=message):
        check_outputs(f"{tmp_path}/{name}")
    assert not list(tmp_path.iterdir())


def test_one_file_under_two_names(tmp_path):
    check_outputs(None, tmp_path / "a", None, tmp_path / "b")
    with pytest.raises(PiocheError, match="named twice"):
        check_outputs(tmp_path / "a", f"{tmp_path}/./a")


@pytest.mark.parametrize("name", ["survey-store-2.sqlite", "djardin-sitting-1.jsonl"])
def test_rows_do_not_replace_a_store_or_saved_games(name, tmp_path):
    sample = Path(__file__).parents[1] / "samples" / name
    path = Path(shutil.copy(sample, tmp_path))
    with pytest.raises(PiocheError, match="holds a store or saved games"):
        freecell.survey(1, csv=path)
    assert path.read_bytes() == sample.read_bytes()
