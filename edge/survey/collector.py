"""Logs what a fleet publishes, and chases what the broker dropped."""

import json
import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Mapping
from typing import Any

from paho.mqtt.client import MQTTMessage
from pydantic import ValidationError
from sqlite_utils import Database

from edge.mqtt.broker import Broker
from edge.mqtt.connection import MAX_PACKET_BYTES, Connection
from edge.mqtt.link import keep_connected
from edge.mqtt.messages import Alert, Reply, State, topic
from edge.records.result import Record, RecordShape, alerts_of, to_json
from edge.records.severity import SeverityTable
from edge.store import frames, notes
from edge.store.carrying import carry_reviews
from edge.store.log import Log
from edge.survey import gaps
from edge.survey.gaps import Span, Stream

logger = logging.getLogger(__name__)

KINDS = ("map", "alert", "state", "available", "reply")
CHECK_GAPS_S = 2
ASK_AGAIN_S = 30  # for the same frames
MESSAGES_PER_COMMIT = 100


class Collector:
    def __init__(
        self,
        log: Log,
        broker: Broker,
        tables: Mapping[str, SeverityTable],
        on_alert: Callable[[dict[str, Any]], None],
    ) -> None:
        self._log = log
        self._broker = broker
        self._tables = tables
        self._on_alert = on_alert
        self._streams = {(stream.device, stream.log): stream for stream in log.read(gaps.known_streams)}
        self._reported: dict[tuple[str, str], list[Span]] = {}
        self._asked: dict[tuple[str, str], tuple[list[Span], float]] = {}
        self._states: dict[str, State] = {}

    def run(self, stopping: threading.Event) -> None:
        # The id belongs to the log, so the broker keeps one queue for it across our restarts.
        client_id = f"edge-log-{self._log.read(notes.log_id)}"

        def serve(connection: Connection) -> None:
            connection.subscribe(topic("+", kind) for kind in KINDS)
            logger.info("Collecting from %s into %s", self._broker.url, self._log.path)
            self._asked.clear()
            check_at = time.monotonic() + CHECK_GAPS_S
            while not stopping.is_set():
                caught_up = not self._receive(connection)
                if time.monotonic() >= check_at + (0 if caught_up else ASK_AGAIN_S):
                    self._chase_gaps(connection)
                    check_at = time.monotonic() + CHECK_GAPS_S
            connection.close()

        keep_connected(lambda: Connection(self._broker, client_id, keep_session=True), serve, stopping)

    def _receive(self, connection: Connection) -> bool:
        """Log what has arrived, and only then acknowledge it. False if nothing had."""
        batch = connection.receive(MESSAGES_PER_COMMIT)
        if batch:
            for alert in self._log.write(self._take_all, batch):
                self._on_alert(alert)
            for message in batch:
                connection.acknowledge(message)
        return bool(batch)

    def _take_all(self, db: Database, batch: list[MQTTMessage]) -> list[dict[str, Any]]:
        """Returns the alerts that are new."""
        alerts = []
        for message in batch:
            try:
                with db.atomic():
                    alerts += self._take(db, message.topic, bytes(message.payload))
            except ValidationError as error:
                first = error.errors()[0]
                logger.warning("Ignored a message on %r: %r: %s", message.topic, first["loc"], first["msg"])
            except (ValueError, OverflowError, sqlite3.IntegrityError) as error:
                logger.warning("Ignored a message on %r: %s", message.topic, error)
        return alerts

    def _take(self, db: Database, on_topic: str, payload: bytes) -> list[dict[str, Any]]:
        _, device, kind = on_topic.split("/")
        if len(payload) > MAX_PACKET_BYTES:
            raise ValueError(f"it has more than {MAX_PACKET_BYTES} bytes")
        if kind == "available":  # what we asked while it was away went unheard
            self._asked = {key: asked for key, asked in self._asked.items() if key[0] != device}
        elif kind == "state" and payload:
            state = self._states[device] = State.model_validate_json(payload)
            if not state.messages_waiting:  # so its last frames should be here too
                self._saw(device, state.log, state.sequence)
        elif kind == "reply":
            self._take_reply(device, Reply.model_validate_json(payload))
        elif kind == "alert":
            alert = _checked(Alert, payload, device)
            return [alert] if frames.add_alert(db, alert) else []
        elif kind == "map":
            return self._take_record(db, _checked(RecordShape, payload, device))
        return []

    def _take_record(self, db: Database, record: Record) -> list[dict[str, Any]]:
        """Returns those of its alerts that the broker dropped."""
        dropped = []
        if not frames.was_logged(db, record):
            dropped = [alert for alert in alerts_of(record) if frames.add_alert(db, alert)]
            frames.add(db, record, picture=None)
            carry_reviews(db, record, self._tables)
        self._saw(record["device"], record["log"], record["sequence"])
        return dropped

    def _saw(self, device: str, log_id: str, sequence: int) -> None:
        stream = self._streams.setdefault((device, log_id), Stream(device, log_id))
        stream.highest = max(stream.highest, sequence)

    def _take_reply(self, device: str, reply: Reply) -> None:
        if reply.result == {"frames": 0}:
            for stream in self._streams.values():
                if stream.device == device and (lost := stream.give_up(reply.id)):
                    logger.warning("%r no longer has %s", device, gaps.describe(lost))

    def _chase_gaps(self, connection: Connection) -> None:
        for key, stream in self._streams.items():
            self._log.read(stream.look_for_gaps)
            missing, state = stream.missing, self._states.get(stream.device)
            if missing != self._reported.get(key, []):
                self._reported[key] = missing
                advice = (
                    "" if state and state.commands else "; enable its mqtt.commands, or use edge-survey pull"
                )
                news = f"missing {gaps.describe(missing)}{advice}" if missing else "no gaps left to fill"
                logger.warning("%r: %s", stream.device, news)
            if missing and state and state.commands:
                asked_for, asked_at = self._asked.get(key, (None, 0))
                if missing != asked_for or time.monotonic() - asked_at > ASK_AGAIN_S:
                    self._asked[key] = (missing, time.monotonic())
                    connection.tell(topic(stream.device, "command"), to_json(stream.request()).encode())


def _checked(shape: type[Alert | RecordShape], payload: bytes, device: str) -> dict[str, Any]:
    """The broker's ACL vouches for the topic, so a message may speak only for the device named there."""
    if shape.model_validate_json(payload).device != device:
        raise ValueError("it names another device than its topic does")
    message: dict[str, Any] = json.loads(payload)
    return message
