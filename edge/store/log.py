"""The connection to log.db, and what happens when it is full, locked or damaged."""

import itertools
import logging
import os
import sqlite3
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from sqlite_utils import Database

from edge.errors import InputError
from edge.store import disk, schema

logger = logging.getLogger(__name__)

LOG_NAME = "log.db"
LOCK_WAIT_S = 60

P = ParamSpec("P")
T = TypeVar("T")


class Log:
    """Safe to share between threads. All work is a function of the database, run as one transaction.

    That function is run again if a try finds the disk full, or the log locked or damaged.
    """

    def __init__(self, folder: Path, *, read_only: bool = False, replace_damaged: bool = False) -> None:
        self.folder = folder
        self.path = folder / LOG_NAME
        self.set_aside: Path | None = None  # where a damaged log went during this run
        self._read_only = read_only
        self._replace_damaged = replace_damaged
        self._lock = threading.Lock()
        self._db: Database | None = None
        if read_only and not self.path.is_file():
            raise InputError(
                f"{folder} holds no {LOG_NAME}: give the data folder with --data{_nearby(folder)}"
            )
        self.read(lambda db: None)

    def read(self, work: Callable[Concatenate[Database, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        return self._run("BEGIN", lambda db: work(db, *args, **kwargs))

    def write(self, work: Callable[Concatenate[Database, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        # A transaction that reads first cannot wait for another writer, so take the lock at once.
        return self._run("BEGIN IMMEDIATE", lambda db: work(db, *args, **kwargs))

    def close(self) -> None:
        with self._lock:
            self._disconnect()

    def __enter__(self) -> "Log":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run(self, begin: str, work: Callable[[Database], T]) -> T:
        deadline = time.monotonic() + LOCK_WAIT_S
        while True:
            try:
                with self._lock:
                    return self._with_recovery(begin, work)
            except sqlite3.OperationalError as error:
                if "locked" not in str(error) or time.monotonic() > deadline:
                    raise InputError(f"{self.path} cannot be used: {error}") from error
            except OSError as error:
                raise InputError(f"{error.filename or self.folder}: {error.strerror}") from error
            except sqlite3.DatabaseError as error:
                if not _is_damage(error):
                    raise
                raise InputError(
                    f"{self.path} is damaged ({error}): move it aside, and try sqlite3's .recover on a copy"
                ) from error
            time.sleep(0.01)  # between short waits for another program, our own readers and Ctrl-C get a turn

    def _with_recovery(self, begin: str, work: Callable[[Database], T]) -> T:
        try:
            return self._transact(begin, work)
        except sqlite3.DatabaseError as error:
            if not self._recover(error):
                raise
            return self._transact(begin, work)

    def _transact(self, begin: str, work: Callable[[Database], T]) -> T:
        db = self._db or self._connect()
        try:
            db.execute(begin)
            result = work(db)
            db.commit()
        finally:
            db.rollback()
        return result

    def _connect(self) -> Database:
        options = ""
        if not self._read_only:
            self.folder.mkdir(parents=True, exist_ok=True)
            if not self.path.exists():
                self.path.touch()  # SQLite would deny the group write access, whatever the umask
        elif not os.access(self.folder, os.W_OK) and not Path(f"{self.path}-wal").exists():
            options = "?immutable=1"  # on read-only media SQLite cannot make the index that WAL needs
        uri = self.path.resolve().as_uri() + options
        connection = sqlite3.connect(uri, uri=True, timeout=0.05, check_same_thread=False)
        self._db = db = Database(connection, execute_plugins=False)
        try:
            db.execute("PRAGMA synchronous = FULL")
            # Left alone, the write-ahead file takes 4 MB or more of a nearly full disk and never returns it.
            db.execute("PRAGMA wal_autocheckpoint = 64")
            db.execute("PRAGMA journal_size_limit = 1000000")
            schema.migrate(db, self.path)
        except sqlite3.DatabaseError as error:
            if not (self._replace_damaged and _is_damage(error)):
                self._disconnect()
            raise
        except BaseException:
            self._disconnect()
            raise
        return db

    def _disconnect(self) -> None:
        if self._db:
            self._db.close()
        self._db = None

    def _recover(self, error: sqlite3.DatabaseError) -> bool:
        if not _is_damage(error):
            return not self._read_only and disk.release_reserve_if_full(self.folder)
        if not self._replace_damaged:
            return False
        folders = (self.folder / f"damaged-{number}" for number in itertools.count(1))
        self.set_aside = next(folder for folder in folders if not folder.exists())
        self.set_aside.mkdir()
        # Move before closing: SQLite then leaves the files as they are.
        for suffix in ("-wal", "-shm", ""):
            if (file := Path(f"{self.path}{suffix}")).exists():
                file.rename(self.set_aside / file.name)
        self._disconnect()
        logger.error(
            "%s was damaged (%s). It is kept in %s, and a new log begun", self.path, error, self.set_aside
        )
        return True


def _nearby(folder: Path) -> str:
    """The data folders inside or beside this one, as the end of a message."""
    found = {str(log.parent) for place in (folder, folder.parent) for log in place.glob(f"*/{LOG_NAME}")}
    return f", such as {', '.join(sorted(found)[:5])}" if found else "; there is none nearby"


def _is_damage(error: sqlite3.DatabaseError) -> bool:
    # Python gives every failure a subclass except "malformed" and "not a database".
    return type(error) is sqlite3.DatabaseError
