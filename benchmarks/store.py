"""The SQLite file from which a survey, a sweep, a match or a tournament resumes."""

import json
import logging
import sqlite3
import time
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pioche.benchmarks.work import Numbers, Rows, Work
from pioche.engine.errors import PiocheError

FORMAT = 2
APPLICATION_ID = int.from_bytes(b"Pioc")
SECONDS_BETWEEN_COMMITS = 1.0
_SECONDS_A_TRY = 0.1  # To get a lock. SQLite does not see Ctrl-C while it waits.
_SECONDS_UNTIL_NOTICE = 3.0
_MOST_UNSAVED = 5_000_000  # Rows that wait in memory while another program holds the store.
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
        try:
            # An absolute path, so that no name (":memory:") has a meaning of its own to SQLite.
            self.database = sqlite3.connect(
                Path(path).absolute(), timeout=_SECONDS_A_TRY, isolation_level=None
            )
        except sqlite3.Error as error:
            raise PiocheError(f"Cannot use the store {path}: {error}.") from error
        try:
            self.query("PRAGMA cache_spill = OFF")  # Or each row would wait for the readers.
            # Even a write that changes nothing waits for the readers, so look first.
            if not self.query("SELECT 1 FROM sqlite_master"):
                self.write(lambda: self._create({"kind": kind, **settings}))
            self.settings = self._when_free(self._settings, wait=True)
            if (other := self.settings.get("kind")) != kind:
                raise PiocheError(f"{path} is the store of a {other}, not of a {kind}.")
            names = {**self.settings, **settings}.keys() - {"kind", *unchecked}
            self.require({name: settings.get(name) for name in sorted(names)})
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.database.close()

    def query(self, sql: str, *values: Any) -> list[Any]:
        return self._when_free(lambda: self.database.execute(sql, values).fetchall(), wait=True)

    def write(self, change: Callable[[], Any], *, wait: bool = True) -> Any:
        """Make a change in one transaction. Without `wait`, a locked store gives None."""

        def transaction() -> Any:
            with self.database:
                self.database.execute("BEGIN IMMEDIATE")
                return change()

        return self._when_free(transaction, wait)

    def _when_free(self, action: Callable[[], Any], wait: bool) -> Any:
        notice_at = time.monotonic() + _SECONDS_UNTIL_NOTICE
        while True:
            try:
                return action()
            except (sqlite3.Error, json.JSONDecodeError) as error:
                if getattr(error, "sqlite_errorname", "") != "SQLITE_BUSY":
                    raise PiocheError(f"Cannot use the store {self.path}: {error}.") from error
            if not wait:
                return None
            if time.monotonic() > notice_at:
                notice_at = float("inf")
                logging.getLogger("pioche").warning(f"Another program holds {self.path}; waiting.")

    def columns(self) -> list[str]:
        """The columns of the table of results."""
        return self._values("SELECT name FROM pragma_table_info('results')")

    def distinct(self, column: str) -> list[Any]:
        """The values in a column of the results, which an older store may lack."""
        query = f'SELECT DISTINCT "{column}" FROM results WHERE "{column}" IS NOT NULL'
        return self._values(query) if column in self.columns() else []

    def has_rows(self) -> bool:
        return bool(self.columns() and self._values("SELECT 1 FROM results LIMIT 1"))

    def parts(self) -> list[str]:
        """The names of the parts that hold rows."""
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
        return [value for (value,) in self.query(query)]

    def _create(self, settings: Mapping[str, Any]) -> None:
        execute = self.database.execute
        if execute("SELECT 1 FROM sqlite_master").fetchone():  # Another run came first.
            return
        execute(f"PRAGMA application_id = {APPLICATION_ID}")
        execute(f"PRAGMA user_version = {FORMAT}")
        execute("CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)")
        execute("CREATE TABLE parts (part INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE)")
        for name, value in settings.items():
            execute("INSERT INTO settings (name, value) VALUES (?, ?)", (name, json.dumps(value)))

    def _settings(self) -> dict[str, Any]:
        rows = self.database.execute("SELECT name, value FROM settings")
        return {name: json.loads(str(value)) for name, value in rows}


class Part:
    """The rows of one run in a store, such as one pairing of a tournament."""

    def __init__(self, store: Store, name: str, work: Work) -> None:
        self._store, self._work = store, work
        self._unsaved: list[tuple[Numbers, Rows]] = []
        self._due = time.monotonic() + SECONDS_BETWEEN_COMMITS
        names = list(_columns(np.empty(0, work.row)))
        columns = ", ".join(f'"{name}"' for name in names)
        store.query(
            f"CREATE TABLE IF NOT EXISTS results (part INTEGER, number INTEGER, {columns}, "
            "PRIMARY KEY (part, number)) WITHOUT ROWID"
        )
        while not (found := store.query("SELECT part FROM parts WHERE name = ?", name)):
            store.query("INSERT OR IGNORE INTO parts (name) VALUES (?)", name)
        [(part,)] = found
        # Qualified, or SQLite would take the name of a missing column for a string.
        values = {name: f'results."{name}"' for name in names}
        for name, older in work.added_columns().items():
            values[name] = (
                f"coalesce({values[name]}, {older})" if name in store.columns() else older
            )
        obsolete = f"FROM results WHERE part = {part} AND {work.obsolete.format_map(values)}"
        if store.query(f"SELECT 1 {obsolete}"):
            store.query(f"DELETE {obsolete}")
        self._select = (
            f"SELECT wanted.key, {', '.join(values.values())} FROM json_each(?) AS wanted "
            f"CROSS JOIN results ON part = {part} AND number = wanted.value"
        )
        updates = ", ".join(f'"{name}" = excluded."{name}"' for name in names)
        self._insert = (
            f"INSERT INTO results (part, number, {columns}) VALUES ({part}, ?{', ?' * len(names)}) "
            f"ON CONFLICT (part, number) DO UPDATE SET {updates} WHERE {work.replaceable}"
        )

    def load(self, numbers: Numbers) -> tuple[NDArray[np.intp], Rows]:
        """The stored rows of these numbers, and where in `numbers` each belongs."""
        found = self._store.query(self._select, json.dumps(numbers.tolist()))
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
        """While another program reads the store, the rows wait and the work goes on."""
        if time.monotonic() >= self._due:
            self.save(wait=sum(len(rows) for _, rows in self._unsaved) > _MOST_UNSAVED)

    def save(self, *, wait: bool = True) -> None:
        began, pause = time.monotonic(), SECONDS_BETWEEN_COMMITS
        if self._unsaved and self._store.write(self._insert_unsaved, wait=wait):
            self._unsaved.clear()
        else:  # A try that fails costs as much as one that works.
            pause = max(pause, 10 * (time.monotonic() - began))
        self._due = time.monotonic() + pause

    def _insert_unsaved(self) -> bool:
        database = self._store.database
        # Migrate only now, so that a store that is just read stays as it was.
        present = self._store.columns()
        for name in (name for name in self._work.added_columns() if name not in present):
            database.execute(f'ALTER TABLE results ADD COLUMN "{name}"')
            database.execute(f"PRAGMA user_version = {FORMAT}")
        for numbers, rows in self._unsaved:
            values = (column.tolist() for column in _columns(rows).values())
            database.executemany(self._insert, zip(numbers.tolist(), *values, strict=True))
        return True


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


def _brief(setting: Any) -> str:
    text = json.dumps(setting)
    return text if len(text) <= 60 else f"{text[:57]}..."
