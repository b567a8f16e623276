"""A frame in, a committed record and its messages out: the one path of spot check, batch and daemon."""

import errno
import hashlib
import logging
import secrets
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Protocol

from edge.config import Config
from edge.errors import InputError
from edge.mqtt.broker import Broker
from edge.mqtt.commands import CommandDesk, Controls
from edge.mqtt.link import Link
from edge.mqtt.messages import State
from edge.pictures import read_frame
from edge.recorder import Recorder
from edge.records.counts import counted
from edge.records.findings import Findings
from edge.records.frame import Frame
from edge.records.health import Health
from edge.records.result import SCHEMA, Record
from edge.store import backlog, frames, notes, outbox, pictures
from edge.store.backlog import Pending
from edge.store.disk import MB, Disk
from edge.store.log import Log
from edge.store.names import check_name

logger = logging.getLogger(__name__)

LANES = 2  # while one frame of a batch is read, written or committed, the other has the cores
SERVICE_LINGER_S = 1  # the service must stop promptly, and will be back

Job = tuple[Callable[[], Frame], str]  # how to read a photograph, and its survey


class Inspects(Protocol):
    @property
    def model_id(self) -> str: ...

    def inspect(self, frame: Frame) -> Findings: ...


@dataclass(frozen=True)
class Outcome:
    record: Record
    frame: Frame
    findings: Findings | None  # None for a repeat, unless they were asked for
    repeat: bool


class Pipeline:
    """Safe to share between threads. Its methods raise InputError if the log or a picture cannot be used."""

    def __init__(
        self,
        config: Config,
        inspector: Inspects,
        device: str,
        *,
        controls: Controls | None = None,
        deliver: bool = True,
    ) -> None:
        """With `controls` this is the service. Without `deliver`, messages are only queued."""
        self.messages_left = 0  # set on closing
        self._config = config
        self._inspector = inspector
        self._device = check_name("device", device)
        self._service = service = controls is not None
        self._incomplete_in_a_row = 0
        self._started_s = time.monotonic()
        self._begun = ""
        self._recorder = Recorder(config, inspector.model_id, device)
        broker = Broker(config.mqtt) if config.mqtt.url and deliver else None
        self._log = Log(config.data, replace_damaged=service)
        self._disk = Disk(self._log.folder, config.storage, hold_reserve=service)
        if service:
            pictures.remove_partial(self._log.folder)
            self._log.write(backlog.queue_all)
            self._disk.level()
        self._link = self._open_link(broker, controls) if broker else None

    def __enter__(self) -> "Pipeline":
        return self

    def __exit__(self, *_: object) -> None:
        linger_s = self._config.mqtt.linger_s
        with self._log:
            if self._link:
                self._link.close(min(linger_s, SERVICE_LINGER_S) if self._service else linger_s)
            self.messages_left = self._messages_waiting()

    def process(
        self, frame: Frame, survey: str, *, photograph: bool = False, need_findings: bool = False
    ) -> Outcome:
        """Keep, analyse and commit one frame. Only a photograph can be a repeat."""
        return self._process(frame, survey, photograph, need_findings)

    def process_all(
        self, jobs: Iterable[Job], *, need_findings: bool = False
    ) -> Iterator[Outcome | InputError]:
        """The same for a batch of photographs, which are committed and yielded in the order given."""

        def run(job: Job, ahead: threading.Event, done: threading.Event) -> Outcome | InputError:
            load, survey = job
            try:
                return self._process(load(), survey, True, need_findings, await_turn=ahead.wait)
            except InputError as error:
                return error
            finally:
                done.set()

        running: deque[Future[Outcome | InputError]] = deque()
        done = threading.Event()  # waiting on the future ahead would keep its frame in memory
        done.set()
        with ThreadPoolExecutor(LANES, "lane") as lanes:
            for job in jobs:
                ahead, done = done, threading.Event()
                running.append(lanes.submit(run, job, ahead, done))
                if len(running) == LANES:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()

    def admit(self, frame: Frame, survey: str, *, photograph: bool = False) -> str | Outcome:
        """Leave a frame on disk for `process_next`, and return its id.

        A repeat is answered at once, and so is a frame that has no room to wait in, which slows the caller.
        """
        kept = self._keep(frame, survey, photograph, queued=True)
        if isinstance(kept, Outcome):
            return kept
        return kept.id if kept.picture else self._commit(kept, frame, self._inspector.inspect(frame))

    def process_next(self) -> Outcome | None:
        """Analyse the frame that has waited longest, if any waits."""
        waiting = self._log.read(backlog.oldest, time.monotonic() - self._started_s)
        if waiting is None:
            return None
        pending, details = waiting
        if pending.id != self._begun:  # a commit that has to be tried again is not the frame's fault
            self._log.write(backlog.begin, pending)
            self._begun = pending.id
        try:
            picture = pictures.locate(self._log.folder, pending.picture or "")
            frame = backlog.with_details(read_frame(picture), details)
            findings = self._inspector.inspect(frame)
        except Exception as error:  # after a crash the service would meet this frame first again
            self._log.write(backlog.park, pending)
            cause = str(error) or type(error).__name__
            raise InputError(f"frame {pending.id} could not be analysed: {cause}") from error
        return self._commit(pending, frame, findings)

    def last_survey(self) -> str | None:
        return self._log.read(notes.last_survey)

    def remember_survey(self, survey: str) -> None:
        self._log.write(notes.remember_survey, check_name("survey", survey))

    @property
    def frames_waiting(self) -> int:
        return self._log.read(backlog.depth)

    def publish_state(self, health: Health) -> State:
        """Add what the log knows, and hand it to the link without waiting for the broker."""
        log_id = self._log.read(notes.log_id)
        state = State(
            **dict(health),
            schema=SCHEMA,
            device=self._device,
            log=log_id,
            sequence=self._log.read(frames.last_sequence, self._device, log_id),
            frames_waiting=self.frames_waiting,
            messages_waiting=self._messages_waiting(),
            disk=self._disk.level(),
            disk_free_mb=self._disk.free_bytes // MB,
            blind=self._incomplete_in_a_row >= self._config.alerts.blind_after_frames,
            damaged_log=self._log.set_aside.name if self._log.set_aside else None,
            commands=self._config.mqtt.commands,
        )
        if self._link:
            self._link.set_state(state.model_dump_json(by_alias=True).encode())
        return state

    def _process(
        self,
        frame: Frame,
        survey: str,
        photograph: bool,
        need_findings: bool,
        await_turn: Callable[[], object] = tuple,
    ) -> Outcome:
        kept = self._keep(frame, survey, photograph, queued=False)
        if isinstance(kept, Outcome):
            return replace(kept, findings=self._inspector.inspect(frame)) if need_findings else kept
        findings = self._inspector.inspect(frame)
        await_turn()
        return self._commit(kept, frame, findings)

    def _keep(self, frame: Frame, survey: str, photograph: bool, *, queued: bool) -> Pending | Outcome:
        """Write the picture, and only then the row that points at it."""
        content_sha256 = hashlib.sha256(frame.original).hexdigest()
        picture = pictures.name_for(check_name("survey", survey), content_sha256, frame.suffix)
        pending = Pending(secrets.token_hex(10), survey, content_sha256, photograph, picture)
        if stored := self._log.read(self._recorder.repeat_of, pending, frame):
            return Outcome(stored, frame, None, repeat=True)
        written = self._write_picture(picture, frame.original)
        if written and self._log.write(backlog.add, self._log.folder, pending, frame, queued=queued):
            return pending
        return replace(pending, picture=None)

    def _write_picture(self, picture: str, content: bytes) -> bool:
        if (self._log.folder / picture).exists():
            return True
        if self._disk.level(len(content)) == "dropping_all_pictures":
            return False
        try:
            pictures.write(self._log.folder, picture, content)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise InputError(f"{self._log.folder} cannot take a picture: {error.strerror}") from error
            logger.warning("A picture was NOT kept: %s", error.strerror)
            return False
        return True

    def _commit(self, pending: Pending, frame: Frame, findings: Findings) -> Outcome:
        verdict, picture = findings.tiles.verdict, pending.picture
        if self._service:
            self._incomplete_in_a_row = self._incomplete_in_a_row + 1 if verdict == "incomplete" else 0
        if verdict == "clear" and self._disk.level() in ("dropping_clear_pictures", "dropping_all_pictures"):
            pending = replace(pending, picture=None)
        record, repeat = self._log.write(
            self._recorder.commit, pending, frame, findings, self._incomplete_in_a_row
        )
        if self._link:
            self._link.wake()
        if picture and picture != record["picture"]:
            self._log.write(pictures.remove_if_unused, self._log.folder, picture)
        return Outcome(record, frame, findings, repeat)

    def _open_link(self, broker: Broker, controls: Controls | None) -> Link:
        for former_url in self._config.mqtt.former_urls:
            self._log.write(outbox.redirect, former_url, broker.url)
        for url, count in self._log.read(outbox.depths).items():
            if url != broker.url:
                logger.warning(
                    "%s waiting for %s; list it in mqtt.former_urls to send them here",
                    counted(count, "message"),
                    url,
                )
        desk = None
        if controls and self._config.mqtt.commands:
            desk = CommandDesk(self._log, self._device, broker.url, controls)
        return Link(broker, self._log, self._device, service=self._service, desk=desk)

    def _messages_waiting(self) -> int:
        url = self._config.mqtt.url
        return self._log.read(outbox.depths).get(url, 0) if url else 0
