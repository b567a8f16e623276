"""Finds the frames that a device has numbered and the collector has not received."""

import secrets
from dataclasses import dataclass, field
from typing import Any

from sqlite_utils import Database

from edge.mqtt.commands import MAX_RESEND_FRAMES, MAX_RESEND_RANGES
from edge.records.counts import counted

Span = tuple[int, int]  # first and last sequence number


@dataclass
class Stream:
    """The frames of one log of one device."""

    device: str
    log: str
    highest: int = 0  # that the device is known to have sent
    missing: list[Span] = field(default_factory=list)
    _overdue: int = 0  # `highest` at the previous look: anything later may just be on its way
    _looked_to: int = 0
    _request: tuple[str, list[Span]] | None = None

    def look_for_gaps(self, db: Database) -> None:
        spans = [*self.missing, (self._looked_to + 1, self._overdue)]
        self.missing = [gap for span in spans for gap in self._gaps_within(db, *span)]
        self._looked_to, self._overdue = self._overdue, self.highest

    def _gaps_within(self, db: Database, first: int, last: int) -> list[Span]:
        query = """
            SELECT previous + 1, sequence - 1 FROM (
                SELECT sequence, lag(sequence, 1, :first - 1) OVER (ORDER BY sequence) AS previous FROM (
                    SELECT sequence FROM ledger
                    WHERE device = :device AND log = :log AND sequence BETWEEN :first AND :last
                    UNION ALL SELECT :last + 1))
            WHERE sequence > previous + 1"""
        return db.execute(
            query, {"device": self.device, "log": self.log, "first": first, "last": last}
        ).fetchall()

    def request(self) -> dict[str, Any]:
        """A resend command for as many of the missing as one may ask for."""
        spans, room = [], MAX_RESEND_FRAMES
        for first, last in self.missing[:MAX_RESEND_RANGES]:
            if room:
                spans.append((first, min(last, first + room - 1)))
                room -= count(spans[-1:])
        self._request = (f"collect-{secrets.token_hex(8)}", spans)
        return {"id": self._request[0], "command": "resend", "log": self.log, "sequences": spans}

    def give_up(self, command_id: str | None) -> list[Span]:
        """The device has none of what that command asked for. Returns what that was, if it was ours."""
        if self._request is None or self._request[0] != command_id:
            return []
        spans, self._request = self._request[1], None
        for gone in spans:
            self.missing = [rest for gap in self.missing for rest in _without(gap, gone)]
        return spans


def known_streams(db: Database) -> list[Stream]:
    return [Stream(*row) for row in db.execute("SELECT device, log, max(sequence) FROM ledger GROUP BY 1, 2")]


def count(spans: list[Span]) -> int:
    return sum(last - first + 1 for first, last in spans)


def describe(spans: list[Span]) -> str:
    listed = [str(first) if first == last else f"{first}-{last}" for first, last in spans[:8]]
    return (
        f"{counted(count(spans), 'frame')} (sequence {', '.join(listed)}{', ...' if len(spans) > 8 else ''})"
    )


def _without(span: Span, cut: Span) -> list[Span]:
    parts = [(span[0], min(span[1], cut[0] - 1)), (max(span[0], cut[1] + 1), span[1])]
    return [(first, last) for first, last in parts if first <= last]
