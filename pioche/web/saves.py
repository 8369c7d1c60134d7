"""The server's `Store`: games in an SQLite file, which stay until their owner deletes them."""

import json
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from pioche.engine.errors import Message, PiocheError
from pioche.web.context import Save, game_named
from pioche.web.djardin import key_after

FORMAT = 2

_APPLICATION_ID = int.from_bytes(b"PioW")
_SCHEMA = """CREATE TABLE games (
    kind TEXT NOT NULL, game TEXT NOT NULL, step INTEGER NOT NULL, time REAL NOT NULL,
    summary TEXT NOT NULL, state TEXT NOT NULL, PRIMARY KEY (kind, game)
)"""
_INSERT = "INSERT OR IGNORE INTO games VALUES (?, ?, ?, ?, ?, ?)"
_UPDATE = """UPDATE games SET step = :step, time = :time, summary = :summary, state = :state
    WHERE kind = :kind AND game = :game AND step = :step - 1"""
_NO_ROOM = sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR


class Saves:
    def __init__(self, path: Path) -> None:
        self._path, self._lock, self._is_copy = path, threading.Lock(), False
        with self._guarded():
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                self._database = self._opened()
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode & 0xFF not in _NO_ROOM:
                    raise
                self._database, self._is_copy = self._copy_in_memory(), True

    def read(self, kind: str, game: str) -> Save | None:
        saves = self._select("SELECT * FROM games WHERE kind = ? AND game = ?", kind, game)
        return saves[0] if saves else None

    def games(self, kind: str) -> list[Save]:
        columns = "kind, game, step, time, summary, '{}'"
        return self._select(f"SELECT {columns} FROM games WHERE kind = ? ORDER BY time DESC", kind)

    def write(self, save: Save) -> bool:
        row = _row(save)
        with self._writing() as database:
            if save.step:
                return database.execute(_UPDATE, row).rowcount == 1
            return database.execute(_INSERT, [*row.values()]).rowcount == 1

    def delete(self, kind: str, game: str) -> None:
        with self._writing() as database:
            database.execute("DELETE FROM games WHERE kind = ? AND game = ?", [kind, game])

    def close(self) -> None:
        with self._lock:
            self._database.close()

    def _select(self, query: str, *values: str) -> list[Save]:
        with self._guarded():
            rows = self._database.execute(query, values).fetchall()
        return [Save.of_row(*row) for row in rows]

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with self._guarded():
            if self._is_copy:  # There may be room by now.
                copy, self._database, self._is_copy = self._database, self._opened(), False
                copy.close()
            with self._database:
                yield self._database

    def _opened(self) -> sqlite3.Connection:
        database = sqlite3.connect(self._path, check_same_thread=False)
        try:
            self._upgrade(database)
            database.execute("PRAGMA journal_mode = WAL")
            database.execute("PRAGMA synchronous = NORMAL")  # No move waits for the disk.
        except BaseException:
            database.close()
            raise
        return database

    def _copy_in_memory(self) -> sqlite3.Connection:
        """For reading on a full disk, where SQLite cannot make the index that it shares."""
        copy = sqlite3.connect(":memory:", check_same_thread=False)
        with closing(sqlite3.connect(self._path)) as database:
            database.execute("PRAGMA locking_mode = EXCLUSIVE")
            database.backup(copy)
        self._upgrade(copy)
        return copy

    def _upgrade(self, database: sqlite3.Connection) -> None:
        if self._format(database) == FORMAT:
            return
        with database:
            database.execute("BEGIN IMMEDIATE")
            if (version := self._format(database)) == FORMAT:  # Another server came first.
                return
            database.execute(_SCHEMA)
            if version == 1:
                rows = [[*_row(save).values()] for save in _games_of_format_1(database)]
                database.executemany(_INSERT, rows)
                database.execute("DROP TABLE saves")
            database.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
            database.execute(f"PRAGMA user_version = {FORMAT}")

    def _format(self, database: sqlite3.Connection) -> int:
        owner, version, tables = database.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) "
            "FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if tables and owner != _APPLICATION_ID:
            raise PiocheError(Message("not_saved_games", path=self._path))
        if version > FORMAT:
            raise PiocheError(Message("newer_saved_games", path=self._path, format=version))
        return version

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except (sqlite3.Error, OSError) as error:
            raise PiocheError(Message("cannot_keep_games", path=self._path, cause=error)) from None


def _row(save: Save) -> dict[str, object]:
    return save._asdict() | {"summary": json.dumps(save.summary), "state": json.dumps(save.state)}


def _games_of_format_1(database: sqlite3.Connection) -> Iterator[Save]:
    """It kept a save for each move. Its games are the last saves of each line of play, and the
    finished ones that an undo or a match's next game had hidden.
    """
    finished: set[str] = set()
    next_games: dict[tuple[str, int], str] = {}  # Their names, by a match's seed and their number.
    query = "SELECT kind, id, time, followed, summary, state FROM saves ORDER BY number"
    for kind, game, time, followed, summary, text in database.execute(query).fetchall():
        summary, state = json.loads(summary), json.loads(text)
        if kind == "djardin":
            summary |= {"over": not state.get("unfinished"), "winner": state["winner"]}
        else:
            summary["numbering"] = state["numbering"]
        is_over = summary.get("won") or summary.get("over")
        if (text in finished) if is_over else followed:
            continue
        if is_over:
            finished.add(text)
        if match := state.get("sitting"):
            game = next_games.pop((match["seed"], match["game"]), game)
            if is_over:
                next_games[match["seed"], match["game"] + 1] = game_named(key_after(game))
        yield Save(kind, game, 0, time, summary, state)
