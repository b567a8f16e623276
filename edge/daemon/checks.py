"""`edge-capture --check`: try every configured part, and say what to fix."""

import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass

from edge.config import Config
from edge.daemon.desk import Description, check_daemons_broker, describe_daemon
from edge.daemon.spot_check import take_one
from edge.daemon.triggers import triggering
from edge.devices.cameras import open_camera
from edge.devices.lights import Lights
from edge.devices.position import track_position
from edge.devices.position.track import Track
from edge.errors import InputError, UsageError
from edge.mqtt.connection import check_broker
from edge.records.counts import counted
from edge.records.frame import Frame
from edge.records.tiles import ADVICE
from edge.scaling import ScaleFinder
from edge.store.disk import Disk
from edge.store.log import Log
from edge.synthetic.scene import draw_scene
from edge.vision.inspector import Inspector

_BYTES_PER_PIXEL = 0.25  # of a kept frame, if the camera gives none to go by
_POSITION_WAIT_S = 3


@dataclass(frozen=True)
class Check:
    part: str
    passed: bool
    text: str


class Checks:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._daemon: Description | None = None
        self._inspector: Inspector | None = None
        self._frame: Frame | None = None

    def run(self) -> Iterator[Check]:
        config = self._config
        parts: list[tuple[str, object, Callable[[], str]]] = [
            ("service", config.camera.name, self._service),
            ("model", True, self._model),
            ("lights", config.lights.pins, self._lights),
            ("trigger", config.camera.name or config.trigger.on == "gpio", self._trigger),
            ("camera", config.camera.name, self._camera),
            ("position", config.position.has_source, self._position),
            ("scale", True, self._scale),
            ("disk", True, self._disk),
            ("broker", config.mqtt.url, self._broker),
        ]
        for part, configured, check in parts:
            try:
                yield Check(part, True, check() if configured else "not configured")
            except (InputError, UsageError, OSError) as error:
                yield Check(part, False, str(error))

    def _service(self) -> str:
        self._daemon = describe_daemon(self._config)
        return "running, so the camera is tested through it" if self._daemon else "not running"

    def _model(self) -> str:
        # Without the ignore mask, which fits only the camera's frames.
        config = self._config
        inspector = Inspector(
            config.model, config.gate.model_copy(update={"ignore_mask": None}), config.compute
        )
        if not inspector.inspect(Frame(draw_scene(0, 672, 672, 1).grey, b"", "", "test scene")).cracks:
            raise InputError(f"{inspector.model_id} missed a plain drawn crack: reinstall, or change --model")
        self._inspector = Inspector(config.model, config.gate, config.compute)
        return f"{inspector.model_id} found the test crack"

    def _lights(self) -> str:
        if self._daemon:
            return "held by the service; they flash with the camera's test"
        with closing(Lights(self._config)) as lights:
            lights.switch_on(everything=True)
            time.sleep(0.3)
        return f"flashed {counted(len(self._config.lights.pins), 'pin')}"

    def _trigger(self) -> str:
        if self._config.trigger.on != "gpio":
            return f"by {self._config.trigger.on}"
        if self._daemon:
            return "held by the service"
        with triggering(self._config, Track(0), lambda: None):
            return f"pin {self._config.trigger.pin} can be read"

    def _camera(self) -> str:
        camera = self._config.camera
        if camera.paces_itself:  # a frame taken from it here would be lost to the survey
            if not self._daemon:
                with open_camera(self._config):
                    pass
            return f"{camera.name} is {'held by the service' if self._daemon else 'ready'}"
        self._frame = frame = take_one(self._config)
        seen = f"{frame.source} gave {frame.grey.shape[1]}×{frame.grey.shape[0]} pixels"
        if self._inspector is None:
            return seen
        tiles = self._inspector.inspect(frame).tiles
        seen += f", {tiles.coverage:.0%} of them fit to judge"
        if tiles.coverage < camera.retake_below_coverage:
            raise InputError("; ".join([seen, *(ADVICE[reason] for reason in list(tiles.unjudged)[:1])]))
        return seen

    def _position(self) -> str:
        if self._daemon:
            known = list(self._daemon.position)
        else:
            with track_position(self._config.position) as track:
                time.sleep(_POSITION_WAIT_S)
                known = list(track.at(time.monotonic()))
        if not known:
            raise InputError(
                "no fix, pose or range arrived: check [position], and that its source is sending"
            )
        return ", ".join(known)

    def _scale(self) -> str:
        finder = ScaleFinder(self._config.scale, self._config.optics)
        if self._frame is None:
            return "not tested, as no camera gave a frame"
        scale = finder.with_scale(self._frame).scale
        return f"{scale.mm_per_px:g} mm per pixel ({scale.source})" if scale else finder.hint(self._frame)

    def _disk(self) -> str:
        config = self._config
        with Log(config.data):
            disk = Disk(config.data, config.storage)
        try:
            tempfile.TemporaryFile(dir=config.data).close()
        except OSError as error:
            raise InputError(f"cannot write in {config.data}: {error.strerror}") from error
        pixel_count = config.optics.width_px * config.optics.height_px
        frame_bytes = len(self._frame.original) if self._frame else pixel_count * _BYTES_PER_PIXEL
        hours = disk.picture_room_bytes / frame_bytes * config.trigger.interval_s / 3600
        text = (
            f"{disk.free_bytes / 1e9:.1f} GB free in {config.data}: {hours:.1f} hours of "
            f"{frame_bytes / 1e6:.1f} MB frames, one every {config.trigger.interval_s:g} s"
        )
        if disk.level() != "ok":
            raise InputError(f"{text}; pull the surveys, then free room with edge-survey prune")
        return text

    def _broker(self) -> str:
        if self._daemon and self._daemon.broker == self._config.mqtt.url:
            check_daemons_broker(self._config)
        else:
            check_broker(self._config.mqtt)
        return f"{self._config.mqtt.url} let us log in"
