"""The record: what --json prints, the log stores and `map` publishes."""

import json
from typing import Annotated, Any, Final, Literal

import pydantic_core
from pydantic import BaseModel, ConfigDict, Field

from edge.records.thermal import Status

SCHEMA: Final = 1

Record = dict[str, Any]

Id = Annotated[str, Field(min_length=1, max_length=255)]
Whole = Annotated[int, Field(ge=0, lt=2**53)]


def to_json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), allow_nan=False)


def cracks_json(value: object) -> str:
    """For cracks and their paths, which are nearly all numbers: this library writes those far faster."""
    return pydantic_core.to_json(value, ensure_ascii=True).decode()


def record_json(record: Record) -> str:
    # Inside a text every quote is escaped, so only the key itself can match.
    return to_json(record | {"cracks": None}).replace(
        '"cracks":null', f'"cracks":{cracks_json(record["cracks"])}', 1
    )


class Published(BaseModel):
    """The shape of something that we publish. A later version may add keys."""

    model_config = ConfigDict(extra="allow", allow_inf_nan=False, strict=True)


class Versioned(Published):
    version: Literal[1] = Field(alias="schema")


class TilesShape(Published):
    size: int
    rows: list[str] = Field(description="# cracked, . seen and clear, ? not judged, - ignored")
    unjudged: dict[str, int] = Field(description="How many tiles are ? for each reason")
    brisque: list[list[float]] | None = Field(description="Each tile's score; may be null when thinned")
    blur_sigma_px: float | None


class CrackShape(Published):
    id: Id
    confidence: float
    length_px: float
    width_px: float | None
    max_width_px: float | None
    length_mm: float | None
    width_mm: float | None
    max_width_mm: float | None
    width_uncertainty_mm: float | None
    max_width_uncertainty_mm: float | None
    width_under_mm: float | None = Field(description="Given instead of a width too fine to resolve")
    severity: str | None
    severity_range: list[str] | None = Field(
        description="Mildest and worst, if the uncertainty spans a limit"
    )
    paths_px: list[list[list[float]]] = Field(description="Centre lines, each a list of [x, y]")
    widths_px: list[list[float]] = Field(description="The width at each point of each path")
    max_width_at_px: list[float] | None
    width_uncertainty_px: float | None
    pattern: str | None
    orientation_deg: float | None
    light_filled: bool
    thermal_contrast_c: float | None = Field(default=None, description="Only in a radiometric frame")


class ThermalLineShape(Published):
    paths_px: list[list[list[float]]]
    length_px: float
    contrast_c: float = Field(description="Negative if the line is colder than the surface on either side")


class ThermalShape(Published):
    min_c: float
    max_c: float
    spread_c: float
    noise_c: float
    emissivity: float
    has_photograph: bool
    status: Status
    alignment: Literal["camera", "edges"] | None
    box_px: list[float] | None = Field(description="The field's left, top, right and bottom on the picture")
    finding_count: Whole = Field(description="More than the length of `findings` if thinning left some out")
    findings: list[ThermalLineShape] = Field(description="Lines that only the temperatures show")


class FrameOrigin(Versioned):
    device: Id
    survey: Id
    frame: Id
    sequence: Whole = Field(description="Counts up from 1 for each device and log")
    captured_at: str | None
    logged_at: str
    simulated: bool
    position: dict[str, float] | None


class AlertFacts(Published):
    """The sizes are those of the frame's worst crack, and null when the rig is blind."""

    id: Id
    kind: Literal["crack", "blind"]
    text: str
    crack: Id | None
    confidence: float | None
    length_px: float | None
    length_mm: float | None
    width_px: float | None
    width_mm: float | None
    width_uncertainty_mm: float | None
    width_under_mm: float | None
    max_width_px: float | None
    max_width_mm: float | None
    severity: str | None
    severity_range: list[str] | None


class RecordShape(FrameOrigin):
    """All that was found in one frame. Every key but the thermal ones is present; what is unknown is null."""

    log: Id = Field(description="The log that numbered this frame")
    supersedes: Id | None = Field(description="An earlier result for the same photograph")
    source: str
    flags: list[str]
    model: str
    calibration: str | None
    picture_width_px: Whole
    picture_height_px: Whole
    mm_per_px: float | None
    scale_source: str | None
    scale: dict[str, Any] | None
    finest_crack_px: float | None
    finest_crack_mm: float | None
    verdict: Literal["cracked", "clear", "incomplete"]
    coverage: float
    crack_share: float
    hull_share: float
    tiles: TilesShape
    severity_table: str | None
    crack_count: Whole = Field(description="More than the length of `cracks` if thinning left some out")
    cracks: list[CrackShape]
    alerts: list[AlertFacts] = Field(description="Also published by themselves, ahead of the record")
    picture: str | None = Field(description="Relative to the device's data folder; null if it was not kept")
    thinned: bool
    thermal: ThermalShape | None = Field(default=None, description="Only in a radiometric frame")


def out_of_range(record: Record) -> bool:
    """Whether the rig was outside its working range, by its rangefinder or by the distance given."""
    return "out_of_range" in record["flags"] or bool((record["scale"] or {}).get("outside_working_range"))


def alerts_of(record: Record) -> list[dict[str, Any]]:
    """Each of a record's alerts as a message that stands by itself."""
    keys = [field.alias or name for name, field in FrameOrigin.model_fields.items()]
    return [facts | {key: record[key] for key in keys} for facts in record["alerts"]]
