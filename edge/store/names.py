"""Users' names for devices and surveys, kept from breaking out of a topic or a path."""

import hashlib
import re
import unicodedata
from typing import Literal

from edge.errors import UsageError

MAX_CHARACTERS = 255


def check_name(kind: Literal["device", "survey"], name: str) -> str:
    if not name.strip() or len(name) > MAX_CHARACTERS:
        raise UsageError(f"a {kind} name needs 1 to {MAX_CHARACTERS} characters")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in name):
        raise UsageError(f"the {kind} name {name!r} is not plain text: give another with --{kind}")
    if kind == "device" and (set(name) & set("/+#") or not name.isprintable()):
        raise UsageError(f"the device name {name!r} is part of MQTT topics, so it may not hold /, + or #")
    return name


def folder_name(survey: str) -> str:
    """Recognisable, distinct for each survey, and legal on every file system."""
    readable = re.sub(r"[^a-z0-9]+", "-", survey.lower())[:40].strip("-") or "survey"
    return f"{readable}-{hashlib.sha256(survey.encode()).hexdigest()[:8]}"
