"""Turns findings into a record, and commits it together with its messages."""

import hashlib
from datetime import datetime, timezone
from typing import Any

from sqlite_utils import Database

from edge.config import Config
from edge.mqtt import messages
from edge.mqtt.alerts import AlertRules
from edge.optics import scale_record
from edge.records.findings import Findings
from edge.records.frame import Frame
from edge.records.position import utc_text
from edge.records.result import SCHEMA, Record, to_json
from edge.store import backlog, frames, notes, outbox
from edge.store.backlog import Pending
from edge.store.carrying import carry_reviews


class Recorder:
    """Each public method is one piece of work for `Log.read` or `Log.write`."""

    def __init__(self, config: Config, model_id: str, device: str) -> None:
        self._model_id = model_id
        self._device = device
        self._broker = config.mqtt.url
        self._table = config.severity.chosen
        self._gate = config.gate.model_dump(mode="json", exclude_defaults=True)
        if mask := config.gate.ignore_mask:  # a mask that is repainted keeps its name
            self._gate["ignore_mask"] = hashlib.sha256(mask.read_bytes()).hexdigest()
        self._rules = AlertRules(config.alerts, self._table)

    def repeat_of(self, db: Database, pending: Pending, frame: Frame) -> Record | None:
        """The survey's current result for this photograph, if analysing it again would give the same."""
        frame_id, method = frames.latest_of(db, pending.survey, pending.content_sha256)
        is_repeat = pending.photograph and method == self._method(frame)
        return frames.load(db, frame_id) if frame_id and is_repeat else None

    def commit(
        self, db: Database, pending: Pending, frame: Frame, findings: Findings, incomplete_in_a_row: int
    ) -> tuple[Record, bool]:
        """The record, and whether it was there already: another thread or process may have been quicker."""
        backlog.remove(db, pending)
        if stored := frames.load(db, pending.id) or self.repeat_of(db, pending, frame):
            return stored, True
        record = self._origin(db, pending, frame) | self._results(pending, frame, findings)
        if thermal := findings.thermal:
            record["thermal"] = thermal.as_record()
            for crack, contrast_c in zip(record["cracks"], thermal.crack_contrasts_c, strict=True):
                crack["thermal_contrast_c"] = contrast_c
        record["alerts"] = self._rules.crack_alerts(record) + self._rules.blind_alerts(
            record, incomplete_in_a_row
        )
        frames.add(
            db,
            record,
            picture=pending.picture,
            content_sha256=pending.content_sha256,
            method=self._method(frame),
        )
        carry_reviews(db, record, {self._table.name: self._table})
        if self._broker:
            outbox.add(db, self._broker, messages.for_frame(record))
        return record, False

    def _method(self, frame: Frame) -> str:
        """A digest of everything besides the picture that decides a result."""
        inputs = [self._model_id, frame.scale and frame.scale.as_record(), vars(self._table), self._gate]
        return hashlib.sha256(to_json(inputs).encode()).hexdigest()[:16]

    def _origin(self, db: Database, pending: Pending, frame: Frame) -> dict[str, Any]:
        log_id = notes.log_id(db)
        earlier_id, _ = frames.latest_of(db, pending.survey, pending.content_sha256)
        return {
            "schema": SCHEMA,
            "device": self._device,
            "survey": pending.survey,
            "frame": pending.id,
            "log": log_id,
            "sequence": frames.last_sequence(db, self._device, log_id) + 1,
            "supersedes": earlier_id if pending.photograph else None,
            "captured_at": frame.captured_at,
            "logged_at": utc_text(datetime.now(timezone.utc)),
            "source": frame.source.encode(errors="replace").decode(),  # a file's name need not be text
            "simulated": frame.simulated,
            "flags": list(frame.flags),
            "position": frame.position or None,
        }

    def _results(self, pending: Pending, frame: Frame, findings: Findings) -> dict[str, Any]:
        tiles = findings.tiles
        return {
            "model": self._model_id,
            "picture_width_px": tiles.width_px,
            "picture_height_px": tiles.height_px,
            **scale_record(frame.scale, tiles.quality.blur_sigma_px),
            "verdict": tiles.verdict,
            "coverage": int(tiles.coverage * 10_000) / 10_000,  # rounded down, so never up to "clear"
            "crack_share": round(findings.crack_share, 8),
            "hull_share": round(findings.hull_share, 8),
            "tiles": tiles.as_record(),
            "severity_table": self._table.name,
            "crack_count": len(findings.cracks),
            "cracks": [
                {"id": f"{pending.id}-{number}", **crack.as_record(self._table)}
                for number, crack in enumerate(findings.cracks, 1)
            ],
            "picture": pending.picture,
            "thinned": False,
        }
