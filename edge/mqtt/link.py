"""The thread that talks to the broker, so that nothing else ever waits for it."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from edge.errors import InputError
from edge.mqtt.broker import Broker
from edge.mqtt.commands import MAX_COMMANDS_PER_S, CommandDesk
from edge.mqtt.connection import TICK_S, Connection, passing_client_id
from edge.mqtt.courier import Courier
from edge.mqtt.messages import OFFLINE, ONLINE, topic
from edge.store.log import Log

logger = logging.getLogger(__name__)

FIRST_RETRY_S, LAST_RETRY_S = 0.25, 10
POLL_OUTBOX_S = 2  # for messages that another process queued
FAREWELL_S = 0.5


def keep_connected(
    connect: Callable[[], Connection], serve: Callable[[Connection], None], stopping: threading.Event
) -> None:
    """Serve one connection after another until told to stop, reporting only changes."""
    retry_s, trouble = FIRST_RETRY_S, None
    while not stopping.is_set():
        try:
            connection = connect()
            try:
                if trouble:
                    logger.warning("The broker is back")
                retry_s, trouble = FIRST_RETRY_S, None
                serve(connection)
            finally:
                connection.abandon()
        except Exception as error:  # delivery must outlive any one failure
            if str(error) != trouble and not stopping.is_set():
                logger.warning("%s; trying again", error, exc_info=not isinstance(error, InputError))
            trouble = str(error)
            stopping.wait(retry_s)
            retry_s = min(2 * retry_s, LAST_RETRY_S)


class Link:
    """Delivers the outbox. For the service it also holds `available` and `state`, and takes commands."""

    def __init__(
        self, broker: Broker, log: Log, device: str, *, service: bool, desk: CommandDesk | None
    ) -> None:
        self._broker = broker
        self._device = device
        self._service = service
        self._desk = desk
        self._courier = Courier(log, broker.url)
        self._state: bytes | None = None
        self._told_state: bytes | None = None
        self._news = threading.Event()
        self._leaving = threading.Event()
        self._stopping = threading.Event()
        self._thread = threading.Thread(
            target=keep_connected, args=(self._connect, self._serve, self._stopping), name="mqtt", daemon=True
        )
        self._thread.start()

    def wake(self) -> None:
        """There is something new in the outbox."""
        self._news.set()

    def set_state(self, payload: bytes) -> None:
        self._state = payload

    def close(self, linger_s: float) -> None:
        """Wait at most this long for the outbox to empty."""
        self._leaving.set()
        try:
            self._thread.join(linger_s)
        finally:
            self._stopping.set()
            self._thread.join(FAREWELL_S)

    def _connect(self) -> Connection:
        if not self._service:
            return Connection(self._broker, passing_client_id())
        return Connection(self._broker, f"edge-{self._device}", will=(self._topic("available"), OFFLINE))

    def _serve(self, connection: Connection) -> None:
        if self._desk:
            connection.subscribe([self._topic("command")])
        if self._service:
            connection.tell(self._topic("available"), ONLINE, retain=True)
        self._told_state, poll_at = None, time.monotonic()
        while not self._stopping.is_set():
            leaving = self._leaving.is_set()
            self._tell_state(connection)
            if leaving or self._news.is_set() or time.monotonic() >= poll_at:
                self._news.clear()
                poll_at = time.monotonic() + POLL_OUTBOX_S
                if self._courier.deliver_batch(connection):
                    self._news.set()
                elif leaving:
                    self._stopping.set()
            self._answer_commands(connection, 0 if leaving or self._news.is_set() else TICK_S)
        if self._service:
            with suppress(InputError):  # then the will says it
                connection.await_answer(connection.publish(self._topic("available"), OFFLINE, retain=True))
        connection.close()

    def _tell_state(self, connection: Connection) -> None:
        state = self._state
        if state is not None and state is not self._told_state:
            connection.tell(self._topic("state"), state, retain=True)
            self._told_state = state

    def _answer_commands(self, connection: Connection, timeout_s: float) -> None:
        for message in connection.receive(MAX_COMMANDS_PER_S, timeout_s):
            if self._desk:
                reply = self._desk.answer(bytes(message.payload), retained=message.retain)
                connection.tell(self._topic("reply"), reply)
                self._news.set()
            connection.acknowledge(message)

    def _topic(self, kind: str) -> str:
        return topic(self._device, kind)
