"""The topics, and the shape of what goes on each."""

import json
from typing import Any, Literal

from pydantic import Field

from edge.mqtt import thinning
from edge.mqtt.connection import payload_room_bytes
from edge.records.health import Health
from edge.records.result import CrackSize, FrameOrigin, Id, Record, Versioned, Whole, to_json
from edge.store.disk import Level
from edge.store.outbox import ALERT_PRIORITY, MAP_PRIORITY, Message

ONLINE, OFFLINE = b"online", b"offline"


class Alert(FrameOrigin):
    """A frame's worst crack, or a rig that has stopped seeing. Copies of one alert have the same id."""

    id: Id
    kind: Literal["crack", "blind"]
    text: str
    crack: Id | None
    confidence: float | None
    length_px: float | None
    width_px: float | None
    max_width_px: float | None
    length_mm: float | None
    width_mm: float | None
    max_width_mm: float | None
    width_uncertainty_mm: float | None
    max_width_uncertainty_mm: float | None
    width_under_mm: float | None
    severity: str | None
    severity_range: list[str] | None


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


def new_alert(record: Record, kind: str, text: str, crack: dict[str, Any] | None = None) -> dict[str, Any]:
    origin = {
        field.alias or name: record[field.alias or name] for name, field in FrameOrigin.model_fields.items()
    }
    alert = {"id": f"{record['frame']}-{kind}", "kind": kind, "text": text, "crack": crack and crack["id"]}
    return origin | alert | {name: crack and crack[name] for name in CrackSize.model_fields}


def for_frame(record: Record, alerts: list[dict[str, Any]]) -> list[Message]:
    alert_topic, map_topic = (topic(record["device"], kind) for kind in ("alert", "map"))
    # What cannot be made to fit still waits in the outbox, where it is counted and reported.
    payload = thinning.fit(record, payload_room_bytes(map_topic)) or to_json(record).encode()
    return [
        *(Message(alert["id"], alert_topic, to_json(alert).encode(), ALERT_PRIORITY) for alert in alerts),
        Message(record["frame"], map_topic, payload, MAP_PRIORITY),
    ]


def refit(message: Message, room_bytes: int) -> bytes | None:
    """The payload for a broker that takes less than we allow for. None if it cannot be made to fit."""
    if len(message.payload) <= room_bytes:
        return message.payload
    return thinning.fit(json.loads(message.payload), room_bytes) if message.topic.endswith("/map") else None
