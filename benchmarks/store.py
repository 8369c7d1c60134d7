"""The SQLite file from which a survey, a sweep, a match or a tournament resumes."""

import json
import sqlite3
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pioche.benchmarks.work import Numbers, Rows, Work
from pioche.engine.errors import PiocheError

FORMAT = 2
APPLICATION_ID = int.from_bytes(b"Pioc")
SECONDS_BETWEEN_COMMITS = 1.0
_SECONDS_TO_WAIT_FOR_LOCK = 30.0
_SQLITE_MAGIC = b"SQLite format 3\0"
_USER_VERSION, _APPLICATION_ID = slice(60, 64), slice(68, 72)  # In SQLite's file header.


class Store:
    """Rows by part and number. It serves only runs of the kind and settings that made it."""

    def __init__(
        self,
        path: str | Path,
        kind: str,
        settings: Mapping[str, Any],
        unchecked: Collection[str] = (),
    ) -> None:
        self.path = path
        _check_header(path)
        with self.guarded():
            # An absolute path, so that no name (":memory:") has a meaning of its own to SQLite.
            self.database = sqlite3.connect(
                Path(path).absolute(), timeout=_SECONDS_TO_WAIT_FOR_LOCK, isolation_level=None
            )
        try:
            with self.transaction():
                self.settings = self._adopt(kind, settings)
                names = {**self.settings, **settings}.keys() - {"kind", *unchecked}
                self.require({name: settings.get(name) for name in sorted(names)})
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.database.close()

    @contextmanager
    def guarded(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, json.JSONDecodeError) as error:
            raise PiocheError(f"Cannot use the store {self.path}: {error}.") from error

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self.guarded(), self.database:
            self.database.execute("BEGIN IMMEDIATE")
            yield

    def columns(self) -> list[str]:
        """Those of the table of results."""
        return self._values("SELECT name FROM pragma_table_info('results')")

    def distinct(self, column: str) -> list[Any]:
        """The values in a column of the results, which an older store may lack."""
        query = f'SELECT DISTINCT "{column}" FROM results WHERE "{column}" IS NOT NULL'
        return self._values(query) if column in self.columns() else []

    def has_rows(self) -> bool:
        return bool(self.columns() and self._values("SELECT 1 FROM results LIMIT 1"))

    def parts(self) -> list[str]:
        """The names of those that hold rows."""
        with_rows = "EXISTS (SELECT 1 FROM results WHERE results.part = parts.part)"
        query = f"SELECT CAST(name AS TEXT) FROM parts WHERE {with_rows}"
        return self._values(query) if self.columns() else []

    def require(self, settings: Mapping[str, Any]) -> None:
        """Refuse settings that differ from those stored."""
        differences = [
            f"{name} {_brief(self.settings.get(name))}, not {_brief(value)}"
            for name, value in json.loads(json.dumps(settings)).items()
            if self.settings.get(name) != value
        ]
        if differences:
            raise PiocheError(
                f"The store {self.path} was made under other rules or settings "
                f"({'; '.join(differences)}). Use those, or another file."
            )

    def _values(self, query: str) -> list[Any]:
        with self.guarded():
            return [value for (value,) in self.database.execute(query)]

    def _adopt(self, kind: str, settings: Mapping[str, Any]) -> dict[str, Any]:
        """The stored settings, which in a new store are these."""
        execute = self.database.execute
        if not execute("SELECT 1 FROM sqlite_master").fetchone():
            execute(f"PRAGMA application_id = {APPLICATION_ID}")
            execute(f"PRAGMA user_version = {FORMAT}")
            execute("CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)")
            execute("CREATE TABLE parts (part INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE)")
            for name, value in {"kind": kind, **settings}.items():
                execute(
                    "INSERT INTO settings (name, value) VALUES (?, ?)", (name, json.dumps(value))
                )
        rows = execute("SELECT name, value FROM settings")
        stored = {name: json.loads(str(value)) for name, value in rows}
        if (other := stored.get("kind")) != kind:
            raise PiocheError(f"{self.path} is the store of a {other}, not of a {kind}.")
        return stored


class Part:
    """The rows of one run in a store, such as one pairing of a tournament."""

    def __init__(self, store: Store, name: str, work: Work) -> None:
        self._store, self._work = store, work
        self._unsaved: list[tuple[Numbers, Rows]] = []
        self._saved_at = time.monotonic()
        columns = ", ".join(f'"{column}"' for column in _columns(np.empty(0, work.row)))
        execute = store.database.execute
        with store.transaction():
            execute(
                f"CREATE TABLE IF NOT EXISTS results (part INTEGER, number INTEGER, {columns}, "
                "PRIMARY KEY (part, number)) WITHOUT ROWID"
            )
            execute("INSERT OR IGNORE INTO parts (name) VALUES (?)", (name,))
            (part,) = execute("SELECT part FROM parts WHERE name = ?", (name,)).fetchone()
        # Qualified, or SQLite would take the name of a missing column for a string.
        values = {name: f'results."{name}"' for name in _columns(np.empty(0, work.row))}
        for name, older in work.added_columns().items():
            values[name] = (
                f"coalesce({values[name]}, {older})" if name in store.columns() else older
            )
        self._select = (
            f"SELECT wanted.key, {', '.join(values.values())} FROM json_each(?) AS wanted "
            f"CROSS JOIN results ON part = {part} AND number = wanted.value"
        )
        self._insert = (
            f"INSERT INTO results (part, number, {columns}) "
            f"VALUES ({part}, ?, {_each('?', columns)}) "
            f"ON CONFLICT (part, number) DO UPDATE SET {_each('{0} = excluded.{0}', columns)} "
            f"WHERE {work.replaceable}"
        )

    def load(self, numbers: Numbers) -> tuple[NDArray[np.intp], Rows]:
        """The stored rows of these numbers, and where in `numbers` each belongs."""
        with self._store.guarded():
            wanted = (json.dumps(numbers.tolist()),)
            found = self._store.database.execute(self._select, wanted).fetchall()
        rows = np.zeros(len(found), self._work.row)
        if not found:
            return np.empty(0, np.intp), rows
        places, *stored = zip(*found, strict=True)
        try:
            for column, values in zip(_columns(rows).values(), stored, strict=True):
                column[:] = values
            self._work.check(rows)
        except (ValueError, TypeError, OverflowError) as error:
            raise PiocheError(f"The store {self._store.path} is damaged: {error}.") from error
        return np.array(places, np.intp), rows

    def add(self, numbers: Numbers, rows: Rows) -> None:
        self._unsaved.append((numbers, rows))

    def save_if_due(self) -> None:
        if time.monotonic() - self._saved_at >= SECONDS_BETWEEN_COMMITS:
            self.save()

    def save(self) -> None:
        if self._unsaved:
            with self._store.transaction():
                self._migrate()
                for numbers, rows in self._unsaved:
                    values = (column.tolist() for column in _columns(rows).values())
                    self._store.database.executemany(
                        self._insert, zip(numbers.tolist(), *values, strict=True)
                    )
            self._unsaved.clear()
        self._saved_at = time.monotonic()

    def _migrate(self) -> None:
        """Only when a row is written, so that a store that is just read stays as it was."""
        execute, present = self._store.database.execute, self._store.columns()
        for name in self._work.added_columns():
            if name not in present:
                execute(f'ALTER TABLE results ADD COLUMN "{name}"')
                execute(f"PRAGMA user_version = {FORMAT}")


def _check_header(path: str | Path) -> None:
    """Refuse a foreign file without opening it as a database, which could change it."""
    file = Path(path)
    if not file.exists():
        return
    if not file.is_file():
        raise PiocheError(f"{path} is not an ordinary file, so it cannot be a store.")
    try:
        with file.open("rb") as opened:
            header = opened.read(_APPLICATION_ID.stop)
    except OSError as error:
        raise PiocheError(f"Cannot read the store {path}: {error.strerror}.") from error
    if not header:
        return
    ours = int.from_bytes(header[_APPLICATION_ID]) == APPLICATION_ID
    if not (header.startswith(_SQLITE_MAGIC) and ours):
        raise PiocheError(f"{path} is not a Pioche store; it was left as it is.")
    if (version := int.from_bytes(header[_USER_VERSION])) > FORMAT:
        raise PiocheError(f"{path} is a store of the newer format {version}; upgrade Pioche.")


def _columns(rows: Rows) -> dict[str, NDArray[Any]]:
    """Views of the rows' fields by column name. An array field `f` gives `f_0`, `f_1`, ..."""
    return {
        "_".join([name, *map(str, index)]): rows[name][(slice(None), *index)]
        for name in rows.dtype.names or ()
        for index in np.ndindex(rows.dtype[name].shape)
    }


def _each(template: str, columns: str) -> str:
    return ", ".join(template.format(column) for column in columns.split(", "))


def _brief(setting: Any) -> str:
    text = json.dumps(setting)
    return text if len(text) <= 60 else f"{text[:57]}..."
