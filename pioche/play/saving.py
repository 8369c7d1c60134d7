"""A file of Djardin records that a person's games are added to, and resumed from."""

import contextvars
import json
import os
from pathlib import Path
from typing import Any

from pioche.engine.djardin.record import MAX_BYTES, json_documents
from pioche.engine.errors import PiocheError
from pioche.engine.text import read_text, source_name
from pioche.files import is_stream, output_file


class GameFile:
    """Saving a game again takes the place of its last save, or of `replacing`, and of no other."""

    def __init__(self, path: str | Path, replacing: Any = None) -> None:
        self.path, self._saved = path, replacing
        self._written: Any = None
        self.is_stream = is_stream(Path(path))
        if not all(isinstance(game, dict) and "turns" in game for game in self._games()):
            raise PiocheError(f"{source_name(path)} holds something other than Djardin games")

    def last_game(self) -> Any:
        if not (games := self._games(must_exist=True)):
            raise PiocheError(f"{source_name(self.path)} holds no game")
        return games[-1]

    def begin_game(self) -> None:
        self._saved = None

    def save(self, game: dict[str, Any]) -> None:
        if game == self._written:
            return
        lines = self._text().splitlines(keepends=True)
        stale = json.dumps(self._saved) + "\n"
        if stale in lines:
            del lines[len(lines) - 1 - lines[::-1].index(stale)]
        with output_file(self.path) as file:
            file.write("".join(lines) + json.dumps(game) + "\n")
        self._saved = self._written = game

    def _games(self, must_exist: bool = False) -> list[Any]:
        return [game for _, game in json_documents(self._text(must_exist), source_name(self.path))]

    def _text(self, must_exist: bool = False) -> str:
        if not must_exist and (self.is_stream or not os.path.isfile(self.path)):
            return ""
        # Outside the command's context, in which a file that was read may not be written.
        text = contextvars.Context().run(read_text, self.path, limit=MAX_BYTES).rstrip()
        return text and text + "\n"
