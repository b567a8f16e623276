"""The topics, and the shape of what goes on each."""

import json
from typing import Any

from pydantic import Field

from edge.mqtt import thinning
from edge.mqtt.connection import payload_room_bytes
from edge.records.health import Health
from edge.records.result import (
    AlertFacts,
    FrameOrigin,
    Id,
    Record,
    Versioned,
    Whole,
    alerts_of,
    record_json,
    to_json,
)
from edge.store.disk import Level
from edge.store.outbox import ALERT_PRIORITY, MAP_PRIORITY, Message

ONLINE, OFFLINE = b"online", b"offline"


class Alert(FrameOrigin, AlertFacts):
    """A frame's worst crack, or a rig that has stopped seeing. Copies of one alert have the same id."""


class State(Versioned, Health):
    """The daemon's health. Retained."""

    device: Id
    log: Id
    sequence: Whole = Field(description="Of the latest frame in that log")
    frames_waiting: Whole
    messages_waiting: Whole
    disk: Level
    disk_free_mb: Whole
    blind: bool
    damaged_log: str | None = Field(description="Where a damaged log was set aside during this run")
    commands: bool = Field(description="Whether commands are obeyed")


class Reply(Versioned):
    """The answer to one command."""

    id: str | None = Field(description="The command's; null if it had none that could be read")
    ok: bool
    error: str | None
    result: dict[str, Any] | None


def topic(device: str, kind: str) -> str:
    return f"edge/{device}/{kind}"


def for_frame(record: Record) -> list[Message]:
    alert_topic, map_topic = (topic(record["device"], kind) for kind in ("alert", "map"))
    # What cannot be made to fit still waits in the outbox, where it is counted and reported.
    payload = thinning.fit(record, payload_room_bytes(map_topic)) or record_json(record).encode()
    return [
        *(
            Message(alert["id"], alert_topic, to_json(alert).encode(), ALERT_PRIORITY)
            for alert in alerts_of(record)
        ),
        Message(record["frame"], map_topic, payload, MAP_PRIORITY),
    ]


def refit(message: Message, room_bytes: int) -> bytes | None:
    """The payload for a broker that takes less than we allow for. None if it cannot be made to fit."""
    if len(message.payload) <= room_bytes:
        return message.payload
    return thinning.fit(json.loads(message.payload), room_bytes) if message.topic.endswith("/map") else None
