"""Output files, which are checked before the work starts and appear whole or not at all."""

import itertools
import logging
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO, Any

from pioche.engine.errors import PiocheError
from pioche.engine.extras import new_axes
from pioche.engine.text import Paths, note_input, note_output, one_command, refuse_same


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
        if target.is_dir() or str(path).endswith(("/", os.sep)):
            raise PiocheError(f"Cannot write {path}: it is a folder.")
        if target.exists() and not os.access(target, os.W_OK):
            raise PiocheError(f"Cannot write {path}: permission denied.")
        if not is_stream(target):
            folder = Path(os.path.realpath(target)).parent
            if not folder.is_dir():
                raise PiocheError(f"Cannot write {path}: there is no folder {target.parent}.")
            tempfile.TemporaryFile(dir=folder).close()


@contextmanager
def output_file(path: str | Path, *, binary: bool = False) -> Iterator[IO[Any]]:
    """Write beside `path` and take its place at the end. After Ctrl-C, keep `path`.partial."""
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
        draft = target.with_name(f".pioche-{os.urandom(6).hex()}.partial")
        try:
            with open(draft, **options) as file:
                yield file
            with suppress(OSError):
                shutil.copymode(target, draft)
            draft.replace(target)
        except KeyboardInterrupt:
            with suppress(OSError):
                if draft.stat().st_size:
                    kept = draft.replace(_unused_name(f"{path}.partial"))
                    logging.getLogger("pioche").info(f"What was written is in {kept}.")
            raise
        finally:
            draft.unlink(missing_ok=True)


def _unused_name(wanted: str) -> str:
    names = itertools.chain([wanted], (f"{wanted}.{number}" for number in itertools.count(2)))
    return next(name for name in names if not os.path.lexists(name))


def optional_output(path: str | Path | None) -> AbstractContextManager[IO[str] | None]:
    return nullcontext() if path is None else output_file(path)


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


@contextmanager
def _writing(path: str | Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        cause = (error.strerror or str(error)).lower()
        raise PiocheError(f"Cannot write {path}: {cause}.") from error
