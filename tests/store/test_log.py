import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from edge.errors import InputError
from edge.records.health import Health
from edge.store import outbox, schema
from edge.store.log import Log
from tests.scripted import Switches, column, edge_survey, log_frames, open_pipeline, picture


def spoil(data, table):
    """Overwrite the first page of a table, or of the file."""
    [page] = column(data, f"SELECT rootpage FROM sqlite_master WHERE name = '{table}'") or [1]
    with (data / "log.db").open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"spoilt!!" * 512)
    return (data / "log.db").read_bytes()


def test_commits_are_synced(tmp_path):
    with Log(tmp_path) as log:
        assert log.read(lambda db: (db.journal_mode, db.execute("PRAGMA synchronous").fetchone())) == (
            "wal",
            (2,),
        )


def test_a_result_is_never_logged_without_its_messages(tmp_path, monkeypatch):
    monkeypatch.setattr(outbox, "add", lambda db, *_: db.execute("INSERT INTO nowhere VALUES (1)"))
    with pytest.raises(InputError):
        log_frames(tmp_path, [picture(1, crack_px=6)], "mqtt://unused.invalid", deliver=False)
    counts = [column(tmp_path, f"SELECT count(*) FROM {table}") for table in ("frames", "cracks", "pending")]
    assert counts == [[0], [0], [1]]


def test_an_older_log_is_migrated_wholly_or_not_at_all(tmp_path, monkeypatch):
    log_frames(tmp_path, [picture(1)])
    later = [*schema.MIGRATIONS, "ALTER TABLE frames ADD COLUMN span TEXT DEFAULT 'west'"]
    monkeypatch.setattr(schema, "MIGRATIONS", [*later, "ALTER TABLE nowhere ADD COLUMN x"])
    with pytest.raises(InputError):
        Log(tmp_path)
    monkeypatch.setattr(schema, "MIGRATIONS", later)
    Log(tmp_path).close()
    assert column(tmp_path, "SELECT span FROM frames") == ["west"]
    assert column(tmp_path, "PRAGMA user_version") == [len(later)]


@pytest.mark.parametrize(
    ("change", "cause"),
    [("user_version = 99", "format 99, newer"), ("application_id = 0", "other program's")],
)
def test_a_newer_or_foreign_log_is_refused_untouched(tmp_path, change, cause):
    log_frames(tmp_path, [picture(1)])
    column(tmp_path, f"PRAGMA {change}")
    before = (tmp_path / "log.db").read_bytes()
    with pytest.raises(InputError, match=cause):
        open_pipeline(tmp_path, controls=Switches())
    assert (tmp_path / "log.db").read_bytes() == before


@pytest.mark.parametrize("table", ["the header", "cracks", "ledger"])
def test_the_service_sets_a_damaged_log_aside_and_carries_on(tmp_path, caplog, table):
    [old] = log_frames(tmp_path, [picture(1, crack_px=6)])
    damaged = spoil(tmp_path, table)
    with open_pipeline(tmp_path, controls=Switches()) as pipeline:
        new = pipeline.process(picture(2, crack_px=6), "pier").record
        assert pipeline.publish_state(Health(survey="pier")).damaged_log == "damaged-1"
    assert (tmp_path / "damaged-1" / "log.db").read_bytes() == damaged
    assert "was damaged" in caplog.text
    assert column(tmp_path, "SELECT id FROM frames") == [new["frame"]]
    assert new["log"] != old["log"]
    assert (tmp_path / old["picture"]).exists()


def test_other_commands_leave_a_damaged_log_where_it_is(tmp_path):
    log_frames(tmp_path, [picture(1)])
    damaged = spoil(tmp_path, "the header")
    result = edge_survey("list", "--data", tmp_path)
    assert (result.exit_code, "is damaged" in result.stderr) == (1, True)
    assert (tmp_path / "log.db").read_bytes() == damaged


def test_a_reader_and_a_writer_that_holds_the_lock_only_delay_a_frame(tmp_path):
    with (
        open_pipeline(tmp_path, controls=Switches()) as pipeline,
        closing(sqlite3.connect(tmp_path / "log.db")) as reader,
        closing(sqlite3.connect(tmp_path / "log.db", check_same_thread=False)) as writer,
    ):
        reader.executescript("BEGIN; SELECT * FROM frames")
        writer.executescript("BEGIN IMMEDIATE; CREATE TABLE mine (note)")
        release = threading.Timer(0.3, writer.commit)
        release.start()
        assert pipeline.process(picture(1), "pier").record["sequence"] == 1
        release.join()


def test_writers_that_start_together_share_one_sequence(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda run: log_frames(tmp_path, [picture(run * 5 + n) for n in range(5)]), range(4)))
    assert column(tmp_path, "SELECT sequence FROM frames ORDER BY number") == list(range(1, 21))
