"""The little that a log remembers besides results."""

from sqlite_utils import Database

REMEMBERED_COMMANDS = 100_000


def log_id(db: Database) -> str:
    """Tells this log's sequence numbers from those of an earlier log on the same device."""
    return str(db.table("notes").get("log")["value"])


def last_survey(db: Database) -> str | None:
    row = db.execute("SELECT value FROM notes WHERE key = 'survey'").fetchone()
    return row[0] if row else None


def remember_survey(db: Database, survey: str) -> None:
    db.execute("INSERT OR REPLACE INTO notes VALUES ('survey', ?)", [survey])


def claim_command(db: Database, command_id: str) -> bool:
    """False if a command with this id has been seen before."""
    added = db.execute("INSERT OR IGNORE INTO commands (id) VALUES (?)", [command_id]).rowcount
    db.execute(
        "DELETE FROM commands WHERE number <= (SELECT max(number) FROM commands) - ?", [REMEMBERED_COMMANDS]
    )
    return added == 1
