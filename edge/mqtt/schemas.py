"""A JSON Schema for every message, made from the types that the code itself uses."""

import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from edge.mqtt.commands import COMMAND
from edge.mqtt.messages import OFFLINE, ONLINE, Alert, Reply, State
from edge.records.result import RecordShape

DIALECT = "https://json-schema.org/draft/2020-12/schema"


def schemas() -> dict[str, dict[str, Any]]:
    """By the last word of the topic."""
    shapes: dict[str, type[BaseModel]] = {"map": RecordShape, "alert": Alert, "state": State, "reply": Reply}
    made = {kind: shape.model_json_schema() for kind, shape in shapes.items()}
    made["command"] = COMMAND.json_schema()
    made["available"] = {
        "description": "The bare word, without quotes.",
        "enum": [ONLINE.decode(), OFFLINE.decode()],
    }
    return {kind: {"$schema": DIALECT, **schema, "title": kind} for kind, schema in made.items()}


def write_schemas(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for kind, schema in schemas().items():
        (folder / f"{kind}.json").write_text(json.dumps(schema, indent=1) + "\n", encoding="utf-8")
