"""Output files, which are checked before the work starts and appear whole or not at all."""

import errno
import functools
import itertools
import logging
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO, Any

from pioche.engine.errors import PiocheError
from pioche.engine.extras import new_axes
from pioche.solvers.inputs import Paths, note_input, note_output, one_command, refuse_same

_DRAFT = ".pioche-draft-{}.partial"


def check_outputs(*outputs: str | Path | None, inputs: Iterable[str | Path | None] = ()) -> None:
    """Refuse an output that cannot be written, or that would destroy an input or another output."""
    with one_command():
        for path in filter(None, inputs):
            note_input(path)
        earlier: Paths = {"/dev/stdout"}  # It may be redirected to a file.
        for path in (path for path in outputs if path is not None):
            _check_writable(path)
            if not is_stream(Path(path)):
                refuse_same(path, earlier)
                note_output(path)
                earlier.add(path)


def _check_writable(path: str | Path) -> None:
    if not isinstance(path, str | os.PathLike) or path in ("", "-") or "\0" in str(path):
        raise PiocheError(f"An output needs the name of a file, not {path!r}.")
    with _writing(path):
        target = Path(path)
        with suppress(FileNotFoundError, NotADirectoryError):
            target.stat()  # A name that is too long raises here, but not in `is_dir` from 3.14 on.
        if target.is_dir() or str(path).endswith(("/", os.sep)):
            raise PiocheError(f"Cannot write {path}: it is a folder.")
        if target.exists() and not os.access(target, os.W_OK):
            raise PiocheError(f"Cannot write {path}: permission denied.")
        if not is_stream(target):
            folder = Path(os.path.realpath(target)).parent
            if not folder.is_dir():
                raise PiocheError(f"Cannot write {path}: there is no folder {target.parent}.")
            _remove_stale_drafts(folder)
            with _draft(folder):  # Not `tempfile`, which on Windows tries a locked folder for ever.
                pass


@contextmanager
def output_file(path: str | Path, *, binary: bool = False) -> Iterator[IO[Any]]:
    """Write beside `path` and take its place at the end. Failing that, keep `path`.partial."""
    check_outputs(path)
    options: dict[str, Any] = (
        {"mode": "wb"} if binary else {"mode": "w", "encoding": "utf-8", "newline": ""}
    )
    with _writing(path):
        if is_stream(Path(path)):
            # Opened by name, a redirected standard output would be written over from its start.
            with open(os.dup(1) if str(path) == "/dev/stdout" else path, **options) as file:
                yield file
            return
        target = Path(os.path.realpath(path))
        with _draft(target.parent) as draft:
            try:
                with open(draft, **options) as file:
                    yield file
            except BaseException as error:
                if not isinstance(error, OSError):  # A full disk needs the room back.
                    _keep(draft, path)
                raise
            with suppress(OSError):
                draft.chmod(target.stat().st_mode)
            try:
                draft.replace(target)
            except OSError:  # On Windows, a spreadsheet has it open.
                _keep(draft, path)
                raise


@contextmanager
def _draft(folder: Path) -> Iterator[Path]:
    """A new hidden file, which is held against `_remove_stale_drafts` and removed at the end."""
    draft = folder / _DRAFT.format(os.urandom(6).hex())
    with ExitStack() as held:
        while not draft.exists():  # Another run may remove it just before it is locked.
            draft.touch()
            with suppress(OSError):  # Where there are no locks, no run removes it either.
                held.enter_context(_locked(draft, wait=True))
        try:
            yield draft
        finally:
            draft.unlink(missing_ok=True)


@functools.cache
def _remove_stale_drafts(folder: Path) -> None:
    """Remove what killed runs left."""
    for draft in folder.glob(_DRAFT.format("*")):
        with suppress(OSError), _locked(draft):
            draft.unlink()


@contextmanager
def _locked(path: Path, *, wait: bool = False) -> Iterator[None]:
    """Wait for a file's lock, or raise an OSError if it is taken. It ends with its process."""
    if sys.platform == "win32":  # There a file cannot be removed while it is open.
        yield
        return
    import fcntl

    with open(path, "r+b") as file:
        fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield


def _keep(draft: Path, path: str | Path) -> None:
    numbered = (f"{path}.partial.{number}" for number in itertools.count(2))
    names = itertools.chain([f"{path}.partial"], numbered)
    with suppress(OSError):
        if draft.stat().st_size:
            kept = draft.replace(next(name for name in names if not os.path.lexists(name)))
            logging.getLogger("pioche").warning(f"What was written is in {kept}.")


def optional_output(path: str | Path | None, binary: bool = False) -> AbstractContextManager[Any]:
    """`output_file` if there is a path; "-" is standard output."""
    if path == "-":
        return nullcontext(sys.stdout.buffer if binary else sys.stdout)
    if path is None:
        return nullcontext()
    _refuse_kept_work(path)
    return output_file(path, binary=binary)


def _refuse_kept_work(path: str | Path) -> None:
    """A store and a person's games are added to, so to replace one is a slip."""
    check_outputs(path)
    if os.path.isfile(path) and not is_stream(Path(path)):
        with suppress(OSError), open(path, "rb") as file:
            start = file.readline(2**20)
            if start.startswith(b"SQLite format 3") or b'"sitting":' in start:
                raise PiocheError(f"Cannot write {path}: it holds a store or saved games.")


def check_picture(path: str | Path | None, *other_outputs: str | Path | None) -> None:
    """Refuse now what `save_picture` would refuse after the work."""
    if path is not None:
        _picture_format(path)
        check_outputs(path, *other_outputs)
        new_axes(1, 1)


def save_picture(figure: Any, path: str | Path) -> None:
    with output_file(path, binary=True) as file:
        figure.savefig(file, format=_picture_format(path), dpi=150)


def _picture_format(path: str | Path) -> str:
    if (suffix := Path(path).suffix.lower().removeprefix(".")) not in ("png", "svg", "pdf"):
        raise PiocheError(f"A plot's name must end in .png, .svg or .pdf, unlike {path}.")
    return suffix


def is_stream(path: Path) -> bool:
    """Whether it is a pipe or a device, which is written in place."""
    named_stream = str(path).startswith(("/dev/std", "/dev/fd/"))
    return named_stream or (path.exists() and not path.is_file())


def is_closed_pipe(error: Exception) -> bool:
    """Whether the reader of our output has left. Windows calls that an invalid argument."""
    is_invalid = isinstance(error, OSError) and error.errno == errno.EINVAL and not error.filename
    return isinstance(error, BrokenPipeError) or (is_invalid and sys.platform == "win32")


@contextmanager
def _writing(path: str | Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if is_closed_pipe(error):
            raise
        cause = (error.strerror or str(error)).lower()
        raise PiocheError(f"Cannot write {path}: {cause}.") from error
