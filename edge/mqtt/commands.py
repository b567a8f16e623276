"""Commands from the control room: each is checked, run at most once, and answered."""

import base64
import logging
import time
from collections import deque
from typing import Annotated, Any, Literal, Protocol

import cv2
import numpy as np
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError, model_validator
from sqlite_utils import Database

from edge.errors import InputError, UsageError
from edge.mqtt import messages
from edge.pictures import decode_colour
from edge.records.result import SCHEMA, Id, Whole, to_json
from edge.store import frames, notes, outbox, pictures
from edge.store.log import Log
from edge.store.names import check_name

logger = logging.getLogger(__name__)

MAX_COMMAND_BYTES = 8192
MAX_COMMANDS_PER_S = 20
MAX_RESEND_FRAMES = 1000
MAX_RESEND_RANGES = 100
CLOSE_UP_SIDE_PX = 448
CLOSE_UP_MAX_BYTES = 90_000  # base64 adds a third


class Controls(Protocol):
    """The daemon's side. Each runs on the MQTT thread, returns at once, and may refuse with InputError."""

    def capture_now(self) -> None: ...
    def pause(self) -> None: ...
    def resume(self) -> None: ...
    def start_survey(self, name: str) -> None: ...


class Identified(BaseModel):
    id: Id = Field(description="New for each command: an id that was seen before is not run again")


class Order(Identified):
    model_config = ConfigDict(extra="forbid", strict=True)


class Simple(Order):
    command: Literal["capture", "pause", "resume"]


class StartSurvey(Order):
    command: Literal["start_survey"]
    survey: str


class Resend(Order):
    command: Literal["resend"]
    sequences: list[tuple[Whole, Whole]] = Field(
        min_length=1, max_length=MAX_RESEND_RANGES, description="Ranges, each [first, last]"
    )
    log: Id | None = Field(default=None, description="The device's present log if null")

    @model_validator(mode="after")
    def _bounded(self) -> "Resend":
        counts = [last - first + 1 for first, last in self.sequences]
        if min(counts) < 1 or sum(counts) > MAX_RESEND_FRAMES:
            raise ValueError(f"sequences must be [first, last] ranges of {MAX_RESEND_FRAMES} frames at most")
        return self


class CloseUp(Order):
    command: Literal["close_up"]
    crack: Id


Command = Simple | StartSurvey | Resend | CloseUp
COMMAND: TypeAdapter[Command] = TypeAdapter(Annotated[Command, Field(discriminator="command")])


class CommandDesk:
    def __init__(self, log: Log, device: str, broker: str, controls: Controls) -> None:
        self._log = log
        self._device = device
        self._broker = broker
        self._controls = controls
        self._recent: deque[float] = deque(maxlen=MAX_COMMANDS_PER_S)

    def answer(self, payload: bytes, *, retained: bool) -> bytes:
        command_id, result, error = None, None, None
        try:
            if len(payload) > MAX_COMMAND_BYTES:
                raise InputError(f"a command may have {MAX_COMMAND_BYTES} bytes at most")
            command_id = Identified.model_validate_json(payload).id
            command = COMMAND.validate_json(payload)
            self._admit(command, retained)
            result = self._run(command)
        except ValidationError as invalid:
            first = invalid.errors()[0]
            error = f"{'.'.join(map(str, first['loc'])) or 'command'}: {first['msg']}"
        except (InputError, UsageError, OSError) as refusal:
            error = str(refusal)
        reply = {"schema": SCHEMA, "id": command_id, "ok": error is None, "error": error, "result": result}
        return to_json(reply).encode()

    def _admit(self, command: Command, retained: bool) -> None:
        if retained:
            raise InputError("a retained command is never run: publish it without retain")
        now = time.monotonic()
        if len(self._recent) == MAX_COMMANDS_PER_S and now - self._recent[0] < 1:
            raise InputError(f"more than {MAX_COMMANDS_PER_S} commands a second: send it again later")
        self._recent.append(now)
        if not self._log.write(notes.claim_command, command.id):
            raise InputError("a repeated command is not run again: give each a new id")
        logger.info("Command: %s", command.command)

    def _run(self, command: Command) -> dict[str, Any] | None:
        match command:
            case Resend():
                return {"frames": self._resend(command)}
            case CloseUp():
                return self._close_up(command.crack)
            case StartSurvey():
                self._controls.start_survey(check_name("survey", command.survey))
            case Simple(command="capture"):
                self._controls.capture_now()
            case Simple(command="pause"):
                self._controls.pause()
            case Simple(command="resume"):
                self._controls.resume()
        return None

    def _resend(self, command: Resend) -> int:
        log_id = command.log or self._log.read(notes.log_id)
        ids = [
            frame_id
            for first, last in command.sequences
            for frame_id in self._log.read(frames.ids_between, self._device, log_id, first, last)
        ]
        # A few at a time, so that a capture never waits long for the log.
        return sum(
            self._log.write(self._queue_again, ids[start : start + 10]) for start in range(0, len(ids), 10)
        )

    def _queue_again(self, db: Database, frame_ids: list[str]) -> int:
        records = [record for frame_id in frame_ids if (record := frames.load(db, frame_id))]
        for record in records:
            outbox.add(db, self._broker, messages.for_frame(record))
        return len(records)

    def _close_up(self, crack_id: str) -> dict[str, Any]:
        """The picture around the crack's widest point, at full resolution."""
        record = self._log.read(frames.load, crack_id.rpartition("-")[0])
        crack = record and next((crack for crack in record["cracks"] if crack["id"] == crack_id), None)
        if not record or not crack:
            raise InputError(f"the log holds no crack {crack_id!r}")
        if record["picture"] is None:
            raise InputError("the picture of that crack was not kept, as the disk was full")
        picture = decode_colour(
            pictures.locate(self._log.folder, record["picture"]).read_bytes(), record["picture"]
        )
        last_corner = np.maximum(np.array(picture.shape[1::-1]) - CLOSE_UP_SIDE_PX, 0)
        centre = np.array(crack["max_width_at_px"] or crack["paths_px"][0][0], int)
        left, top = np.clip(centre - CLOSE_UP_SIDE_PX // 2, 0, last_corner).tolist()
        crop = picture[top : top + CLOSE_UP_SIDE_PX, left : left + CLOSE_UP_SIDE_PX]
        jpegs = (
            cv2.imencode(".jpg", crop, [cv2.IMWRITE_JPEG_QUALITY, quality])[1] for quality in (90, 70, 40, 10)
        )
        jpeg = next(jpeg for jpeg in jpegs if jpeg.size <= CLOSE_UP_MAX_BYTES)
        encoded = base64.b64encode(jpeg.tobytes()).decode()
        return {"crack": crack_id, "left_px": left, "top_px": top, "jpeg_base64": encoded}
