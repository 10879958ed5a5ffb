"""The trial store: the record from which reports and MLflow's runs are made."""

import json
import sqlite3
import uuid
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from grainlab.checks import InputError
from grainlab.lab.worker import Result

FORMAT = 1

_SCHEMA = f"""
BEGIN;
CREATE TABLE identity (id TEXT);
INSERT INTO identity VALUES ('{{id}}');
-- A trial that is computed again gets a new, higher serial.
CREATE TABLE trials (
    serial INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT UNIQUE, status TEXT, metrics TEXT,
    error TEXT, trace TEXT
);
CREATE TABLE pictures (key TEXT PRIMARY KEY, data BLOB);
CREATE TABLE sweeps (
    turn INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT UNIQUE, folder TEXT, experiment TEXT,
    name TEXT, pictures INTEGER, state TEXT, summary TEXT
);
-- Within a folder, a trial belongs to the latest sweep that asked for it.
CREATE TABLE members (
    folder TEXT, key TEXT, sweep TEXT, name TEXT, row TEXT, PRIMARY KEY (folder, key)
);
CREATE INDEX members_by_sweep ON members (sweep);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class Sweep(NamedTuple):
    """One command's work in one folder. `state` is running, interrupted, failed or finished."""

    id: str
    folder: str
    experiment: str
    name: str
    pictures: bool
    state: str = "running"
    summary: str = "{}"


class Store:
    """One connection to ``trials.db``. Each write is a transaction, so a crash tears nothing."""

    def __init__(self, root: Path, *, create: bool = True) -> None:
        path = root / "trials.db"
        self._db = sqlite3.connect(path if create or path.exists() else ":memory:", timeout=600)
        try:
            (found,) = self._db.execute("PRAGMA user_version").fetchone()
        except sqlite3.OperationalError:
            raise
        except sqlite3.DatabaseError as error:
            raise InputError(f"cannot read {path}: {error}; move it away to start anew") from error
        if found > FORMAT:
            raise InputError(f"{path} has format {found}; upgrade grainlab to read it")
        if found == 0:
            self._db.executescript(_SCHEMA.format(id=uuid.uuid4().hex))
        self.id: str = self._one("SELECT id FROM identity")

    def close(self) -> None:
        """Release the file."""
        self._db.close()

    def _one(self, query: str, *values: Any) -> Any:
        return (self._db.execute(query, values).fetchone() or [None])[0]

    def last_serial(self) -> int:
        """The serial of the trial that was stored last."""
        return self._one("SELECT max(serial) FROM trials") or 0

    def state(self, key: str) -> tuple[int, str]:
        """A trial's serial and status, or ``(0, "missing")``."""
        found = self._db.execute("SELECT serial, status FROM trials WHERE key = ?", (key,))
        return found.fetchone() or (0, "missing")

    def result(self, key: str) -> Result:
        """A stored trial, without its pictures."""
        query = "SELECT status, metrics, error, trace FROM trials WHERE key = ?"
        status, metrics, error, trace = self._db.execute(query, (key,)).fetchone()
        return Result(key, status, json.loads(metrics), error, trace)

    def pictures(self, key: str) -> bytes | None:
        """A trial's packed pictures, if it kept any."""
        return self._one("SELECT data FROM pictures WHERE key = ?", key)

    def save(self, results: Iterable[Result]) -> None:
        """Store finished trials, replacing earlier attempts."""
        with self._db:
            for key, status, metrics, error, trace, pictures in results:
                values = key, status, json.dumps(metrics), error, trace
                self._db.execute("REPLACE INTO trials VALUES (NULL, ?, ?, ?, ?, ?)", values)
                if pictures:
                    self._db.execute("REPLACE INTO pictures VALUES (?, ?)", (key, pictures))

    def save_sweep(self, sweep: Sweep) -> None:
        """Record a sweep as its folder's latest."""
        with self._db:
            self._db.execute("REPLACE INTO sweeps VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", sweep)

    def interrupt_sweeps(self) -> None:
        """Mark every running sweep as interrupted. Only the holder of the lock can know that."""
        with self._db:
            self._db.execute("UPDATE sweeps SET state = 'interrupted' WHERE state = 'running'")

    def sweeps(self) -> list[Sweep]:
        """Every sweep, oldest first."""
        return [Sweep(*row[1:]) for row in self._db.execute("SELECT * FROM sweeps ORDER BY turn")]

    def enrol(self, sweep: Sweep, rows: Iterable[tuple[str, dict[str, Any]]]) -> None:
        """Give named trials to a sweep. One that it has already keeps its name."""
        with self._db:
            self._db.executemany(
                """INSERT INTO members VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
                SET sweep = excluded.sweep, name = excluded.name, row = excluded.row
                WHERE sweep != excluded.sweep""",
                ((sweep.folder, r["trial"], sweep.id, name, json.dumps(r)) for name, r in rows),
            )

    def members(self, sweep: Sweep) -> list[tuple[str, int]]:
        """The key and serial of each of a sweep's trials that has been computed."""
        query = "SELECT key, serial FROM members JOIN trials USING (key) WHERE sweep = ?"
        return self._db.execute(f"{query} ORDER BY members.rowid", (sweep.id,)).fetchall()

    def member(self, sweep: Sweep, key: str) -> tuple[str, dict[str, Any]]:
        """A trial's name and row in a sweep's folder."""
        query = "SELECT name, row FROM members WHERE folder = ? AND key = ?"
        name, row = self._db.execute(query, (sweep.folder, key)).fetchone()
        return name, json.loads(row)
