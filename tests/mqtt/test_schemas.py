import json
import subprocess
import sys
from pathlib import Path

import jsonschema

from edge.mqtt.schemas import schemas
from edge.records.health import Health
from edge.records.scale import Scale
from tests.broker import until
from tests.scripted import Switches, edge_survey, open_pipeline, picture

DOCS = Path(__file__).parents[2] / "docs"


def test_the_published_schemas_are_those_of_the_code(tmp_path):
    def outline(folder):  # pydantic's versions word the details differently
        found = {file.name: json.loads(file.read_text()) for file in folder.iterdir()}
        parts = {name: {"": schema, **schema.get("$defs", {})} for name, schema in found.items()}
        return {
            (name, key): list(part.get("properties", []))
            for name in parts
            for key, part in parts[name].items()
        }

    edge_survey("schemas", tmp_path)
    assert outline(DOCS / "schemas") == outline(tmp_path), "run: edge-survey schemas docs/schemas"


def test_every_kind_of_message_matches_its_published_schema(tmp_path, broker):
    listener, options = broker.listen(), {"mqtt": {"commands": True}, "alerts": {"blind_after_frames": 1}}
    with open_pipeline(tmp_path, broker.url, controls=Switches(), **options) as pipeline:
        for frame in (picture(1, 6), picture(2, 6, scale=Scale("given", 0.1)), picture(3, dark=True)):
            pipeline.process(frame, "pier")
        pipeline.publish_state(Health(survey="pier"))
        listener.wait_for("alert", 3)
        listener.publish("edge/rig/command", {"id": "1", "command": "resend", "sequences": [[1, 1]]})
        for kind in schemas():
            schema = json.loads((DOCS / "schemas" / f"{kind}.json").read_text())
            for payload in listener.wait_for(kind):
                jsonschema.validate(payload, schema)
                assert set(schema.get("properties", payload)) - {"thermal"} == set(payload)


def test_the_example_subscriber_prints_alerts(tmp_path, broker):
    broker.start("log_type all")
    command = [sys.executable, DOCS / "examples" / "subscriber.py", "127.0.0.1", str(broker.port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as subscriber:
        try:
            until(lambda: "SUBACK" in (broker.folder / "mosquitto.log").read_text())
            with open_pipeline(tmp_path, broker.url) as pipeline:
                record = pipeline.process(picture(1, crack_px=6), "pier").record
            assert subscriber.stdout.readline().startswith(f"rig {record['frame']} crack ")
        finally:
            subscriber.kill()
