import re
from pathlib import Path

import pytest

from edge.cli.survey import main
from edge.config import Config
from edge.mqtt.schemas import schemas
from edge.records.result import CrackShape, RecordShape, TilesShape
from edge.records.scale import Scale
from tests.scripted import column, log_frames, picture

DOCS = Path(__file__).parents[2] / "docs"


def keys(*shapes):
    return [field.alias or name for shape in shapes for name, field in shape.model_fields.items()]


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("record.md", keys(RecordShape, TilesShape, CrackShape)),
        ("mqtt.md", [*schemas(), *keys(type(Config().mqtt), type(Config().alerts))]),
        ("storage.md", keys(type(Config().storage))),
        ("commands.md", list(schemas()["command"]["discriminator"]["mapping"])),
    ],
)
def test_every_key_topic_and_command_is_documented(page, names):
    text = (DOCS / page).read_text(encoding="utf-8")
    assert [name for name in names if f"`{name}`" not in text] == []


def test_every_survey_command_is_documented():
    text = "".join(page.read_text(encoding="utf-8") for page in DOCS.glob("*.md"))
    assert [name for name in main.list_commands(None) if f"edge-survey {name}" not in text] == []


def test_the_example_query_finds_a_wide_crack(tmp_path):
    [query] = re.findall("```sql(.*?)```", (DOCS / "log.md").read_text(encoding="utf-8"), re.DOTALL)
    log_frames(tmp_path, [picture(1, crack_px=6, scale=Scale("given", 0.1)), picture(2)], survey="pier-4")
    assert column(tmp_path, query) == ["1.png"]
