"""Messages that the broker has not yet accepted."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from sqlite_utils import Database

ALERT_PRIORITY, MAP_PRIORITY = 0, 1


@dataclass(frozen=True)
class Message:
    id: str  # the same for every copy of it
    topic: str
    payload: bytes
    priority: int


def add(db: Database, broker: str, messages: Iterable[Message]) -> None:
    db.conn.executemany(
        "INSERT OR IGNORE INTO outbox (broker, id, topic, priority, payload) VALUES (?, ?, ?, ?, ?)",
        [(broker, message.id, message.topic, message.priority, message.payload) for message in messages],
    )


def next_batch(
    db: Database, broker: str, *, refused: bool, max_count: int, max_bytes: int
) -> dict[int, Message]:
    """The most urgent of the fresh messages, or of those refused before, by number."""
    rows = db.execute(
        f"""SELECT number, id, topic, payload, priority FROM outbox
            WHERE broker = ? AND refusals {">" if refused else "="} 0
            ORDER BY refusals, priority, number LIMIT ?""",
        [broker, max_count],
    )
    batch = {}
    for number, *fields in rows:
        batch[number] = message = Message(*fields)
        max_bytes -= len(message.payload)
        if max_bytes <= 0:
            break
    rows.close()
    return batch


def settle(db: Database, answers: Mapping[int, str | None]) -> None:
    """Remove each message that was accepted (None), and move each refused one behind the rest."""
    for number, refusal in answers.items():
        if refusal is None:
            db.conn.execute("DELETE FROM outbox WHERE number = ?", [number])
        else:
            db.conn.execute(
                "UPDATE outbox SET refusals = refusals + 1, refusal = ? WHERE number = ?", [refusal, number]
            )


def redirect(db: Database, former_broker: str, broker: str) -> None:
    db.execute("UPDATE OR REPLACE outbox SET broker = ? WHERE broker = ?", [broker, former_broker])


def depths(db: Database) -> dict[str, int]:
    """How many messages wait for each broker."""
    return dict(db.execute("SELECT broker, count(*) FROM outbox GROUP BY broker").fetchall())
