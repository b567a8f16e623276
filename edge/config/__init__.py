"""One validated TOML file, which flags override. Each table is defined in the module named for it."""

import difflib
import socket
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import tomli
from pydantic import Field, ValidationError, model_validator
from pydantic_core import ErrorDetails

from edge.config.alerts import AlertSettings
from edge.config.compute import ComputeSettings
from edge.config.gate import GateSettings
from edge.config.mqtt import MqttSettings
from edge.config.optics import OpticsSettings
from edge.config.rig import (
    CameraSettings,
    GpioSettings,
    LightsSettings,
    PositionSettings,
    SimSettings,
    TriggerSettings,
    WatchdogSettings,
)
from edge.config.scale import ScaleSettings
from edge.config.section import Section
from edge.config.severity import SeveritySettings
from edge.config.storage import StorageSettings
from edge.errors import UsageError

DEFAULT_PATH = Path("/etc/edge-capture/config.toml")
MAX_FILE_BYTES = 2**20


class Config(Section):
    device: str = Field(default_factory=socket.gethostname, min_length=1)
    survey: str | None = Field(default=None, min_length=1)
    data: Path = Path("edge-data")
    model: Path | None = None
    storage: StorageSettings = StorageSettings()
    mqtt: MqttSettings = MqttSettings()
    alerts: AlertSettings = AlertSettings()
    compute: ComputeSettings = ComputeSettings()
    gate: GateSettings = GateSettings()
    scale: ScaleSettings = ScaleSettings()
    severity: SeveritySettings = SeveritySettings()
    optics: OpticsSettings = OpticsSettings()
    camera: CameraSettings = CameraSettings()
    sim: SimSettings = SimSettings()
    lights: LightsSettings = LightsSettings()
    gpio: GpioSettings = GpioSettings()
    trigger: TriggerSettings = TriggerSettings()
    position: PositionSettings = PositionSettings()
    watchdog: WatchdogSettings = WatchdogSettings()

    @model_validator(mode="after")
    def _tables_agree(self) -> "Config":
        pins = [*self.lights.pins, self.trigger.pin]
        if shared := [pin for pin in pins if pins.count(pin) > 1]:
            raise ValueError(f"GPIO pin {shared[0]} is given twice in lights.arms and trigger.pin")
        if self.trigger.on == "distance" and not self.position.has_source:
            raise ValueError(
                'trigger.on = "distance" needs position.mavlink, position.gpsd or position.socket'
            )
        if self.trigger.on != "interval" and self.camera.paces_itself:
            raise ValueError(
                f'this camera decides when frames come, so remove trigger.on = "{self.trigger.on}"'
            )
        return self


def load_config(path: Path | None, overrides: Mapping[str, Any] | None = None) -> Config:
    """The file (by default the installed one, if any) with overrides by dotted key. Raises UsageError."""
    path = path or (DEFAULT_PATH if DEFAULT_PATH.exists() else None)
    values = _read(path) if path else {}
    for key, value in (overrides or {}).items():
        table_name, _, name = key.rpartition(".")
        table = values.setdefault(table_name, {}) if table_name else values
        if isinstance(table, dict):
            table[name] = value
    try:
        return Config.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
        key = ".".join(str(part) for part in problem["loc"] if part != "[key]")
        from_file = path and key not in (overrides or {})
        raise UsageError(f"{f'{path}: ' if from_file else ''}{_explain(key, problem)}") from None


def config_keys(section: type[Section] = Config) -> Iterator[str]:
    for name, field in section.model_fields.items():
        if isinstance(field.default, Section):
            yield from (f"{name}.{key}" for key in config_keys(type(field.default)))
        else:
            yield name


def _read(path: Path) -> dict[str, Any]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_FILE_BYTES + 1)
        if len(text) > MAX_FILE_BYTES:
            raise UsageError(f"{path}: a config file may be 1 MB at most")
        return tomli.loads(text)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise UsageError(f"{path}: not UTF-8 text; save it as UTF-8") from error
    except (tomli.TOMLDecodeError, RecursionError) as error:
        raise UsageError(f"{path}: not valid TOML: {error}") from error


def _explain(key: str, problem: ErrorDetails) -> str:
    if problem["type"] == "extra_forbidden":
        return (
            f"unknown key {key}; the nearest is {_nearest(key, is_table=isinstance(problem['input'], dict))}"
        )
    if problem["type"] == "model_type":
        return f"{key} is a table: write [{key}], with its keys on the lines below"
    cause = problem["msg"].removeprefix("Value error, ")
    if isinstance(problem["input"], dict) or key.startswith("mqtt"):  # which may hold a secret
        return f"{key}: {cause}" if key else cause
    return f"{key} is {problem['input']!r}: {cause[:1].lower()}{cause[1:]}"


def _nearest(key: str, *, is_table: bool) -> str:
    keys = list(config_keys())
    if is_table and "." not in key:
        keys = list(Config.model_fields)
    name = key.lower().rpartition(".")[2]
    in_another_table = [known for known in keys if known.rpartition(".")[2] == name]
    return difflib.get_close_matches(key.lower(), in_another_table or keys, n=1, cutoff=0)[0]
