"""Finds the frames that a device has numbered and the collector has not received."""

import secrets
from dataclasses import dataclass, field
from typing import Any

from sqlite_utils import Database

from edge.mqtt.commands import MAX_RESEND_FRAMES, MAX_RESEND_RANGES

Span = tuple[int, int]  # first and last sequence number


@dataclass
class Stream:
    """The frames of one log of one device."""

    device: str
    log: str
    highest: int = 0  # that the device is known to have sent
    _overdue: int = 0  # `highest` at the previous look: anything later may just be on its way
    _settled: int = 0  # nothing is missing up to here
    _gone: list[Span] = field(default_factory=list)
    _request: tuple[str, list[Span]] | None = None

    def gaps(self, db: Database) -> list[Span]:
        query = """
            SELECT previous + 1, sequence - 1 FROM (
                SELECT sequence, lag(sequence, 1, :settled) OVER (ORDER BY sequence) AS previous FROM (
                    SELECT sequence FROM ledger
                    WHERE device = :device AND log = :log AND sequence > :settled AND sequence <= :overdue
                    UNION ALL SELECT :overdue + 1))
            WHERE sequence > previous + 1"""
        values = {"device": self.device, "log": self.log, "settled": self._settled, "overdue": self._overdue}
        gaps: list[Span] = db.execute(query, values).fetchall()
        for gone in self._gone:
            gaps = [rest for gap in gaps for rest in _without(gap, gone)]
        self._settled = gaps[0][0] - 1 if gaps else self._overdue
        self._gone = [gone for gone in self._gone if gone[1] > self._settled]
        self._overdue = self.highest
        return gaps

    def request(self, gaps: list[Span]) -> dict[str, Any]:
        """A resend command for as many of these as one may ask for."""
        spans, room = [], MAX_RESEND_FRAMES
        for first, last in gaps[:MAX_RESEND_RANGES]:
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
        self._gone += spans
        return spans


def known_streams(db: Database) -> list[Stream]:
    return [Stream(*row) for row in db.execute("SELECT device, log, max(sequence) FROM ledger GROUP BY 1, 2")]


def count(spans: list[Span]) -> int:
    return sum(last - first + 1 for first, last in spans)


def describe(spans: list[Span]) -> str:
    listed = [str(first) if first == last else f"{first}-{last}" for first, last in spans[:8]]
    return f"{count(spans)} frames (sequence {', '.join(listed)}{', ...' if len(spans) > 8 else ''})"


def _without(span: Span, cut: Span) -> list[Span]:
    parts = [(span[0], min(span[1], cut[0] - 1)), (max(span[0], cut[1] + 1), span[1])]
    return [(first, last) for first, last in parts if first <= last]
