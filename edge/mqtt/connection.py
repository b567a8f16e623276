"""One connection to the broker, driven by one thread.

paho's own reconnection resends from memory and its network thread can die unnoticed. So each connection
gets a new client, is pumped by its owner, and ends with an exception.
"""

import secrets
import socket
import ssl
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import urlsplit

from paho.mqtt import client as paho
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from edge.config.mqtt import MqttSettings
from edge.errors import InputError, UsageError
from edge.mqtt.broker import Broker

MAX_PACKET_BYTES = 128_000
MAX_IN_FLIGHT = 20
SESSION_NEVER_EXPIRES = 0xFFFFFFFF
TICK_S = 0.05


class LinkError(InputError):
    """The broker cannot be reached, turned us away, or was lost."""


class Connection:
    def __init__(
        self,
        broker: Broker,
        client_id: str,
        *,
        will: tuple[str, bytes] | None = None,
        keep_session: bool = False,
    ) -> None:
        """Blocks until the broker has let us in. With `keep_session` it queues for us while we are away."""
        self._inbox: list[paho.MQTTMessage] = []
        self.max_packet_bytes = MAX_PACKET_BYTES
        self._broker = broker
        self._answers: dict[int, str | None] = {}
        self._unheeded: set[int] = set()
        self._welcome: ReasonCode | None = None
        self._is_v5 = broker.settings.protocol == "5"
        self._client = client = self._new_client(client_id, keep_session)
        if will:
            client.will_set(*will, qos=1, retain=True)
        try:
            self._connect(keep_session)
        except BaseException:
            self.abandon()
            raise

    def publish(self, topic: str, payload: bytes, *, retain: bool = False) -> int:
        """Returns the number under which `take_answers` or `await_answer` gives the broker's answer."""
        with self._as_link_error():
            return self._client.publish(topic, payload, qos=1, retain=retain).mid

    def tell(self, topic: str, payload: bytes, *, retain: bool = False) -> None:
        """Publish something that is worthless later, so needs no answer."""
        if len(payload) <= self.room_bytes(topic):
            self._unheeded.add(self.publish(topic, payload, retain=retain))

    def room_bytes(self, topic: str) -> int:
        return payload_room_bytes(topic, self.max_packet_bytes)

    def take_answers(self) -> dict[int, str | None]:
        """The broker's answers since the last call: None for accepted, else its reason for refusing."""
        answers, self._answers = self._answers, {}
        return answers

    def subscribe(self, topics: Iterable[str]) -> None:
        # Without retainAsPublished, a retained message that arrives live looks like any other.
        options: Any = SubscribeOptions(qos=1, retainAsPublished=True) if self._is_v5 else 1
        with self._as_link_error():
            _, number = self._client.subscribe([(topic, options) for topic in topics])
        assert number is not None
        if refusal := self.await_answer(number):
            raise LinkError(f"{self._broker.url} refused a subscription ({refusal}): check its ACL")

    def receive(self, max_count: int, timeout_s: float = TICK_S) -> list[paho.MQTTMessage]:
        """What has arrived, waiting this long at most. Each is to be acknowledged once it is dealt with."""
        count = -1
        while count < len(self._inbox) < max_count:
            count = len(self._inbox)
            self.pump(0 if self._inbox else timeout_s)
        received, self._inbox = self._inbox, []
        return received

    def acknowledge(self, message: paho.MQTTMessage) -> None:
        with self._as_link_error():
            self._client.ack(message.mid, message.qos)

    def await_answer(self, number: int) -> str | None:
        while number not in self._answers:
            self.pump()
        return self._answers.pop(number)

    def pump(self, timeout_s: float = TICK_S) -> None:
        """Send and receive what can be, waiting at most this long for something to happen."""
        with self._as_link_error():
            status = self._client.loop(timeout_s)
        if self._welcome is not None and self._welcome.is_failure:
            raise LinkError(
                f"{self._broker.url} turned us away ({self._welcome}): "
                "check mqtt.username, mqtt.password_file and mqtt.protocol"
            )
        if status != paho.MQTT_ERR_SUCCESS or self._client.socket() is None:
            hint = (
                "" if self._welcome is not None else ": check mqtt:// against mqtts://, and the certificate"
            )
            raise LinkError(f"the connection to {self._broker.url} was lost{hint}")

    def close(self) -> None:
        """Leave cleanly, so that the broker does not publish the will."""
        with suppress(OSError):
            self._client.disconnect()
        self.abandon()

    def abandon(self) -> None:
        if link := self._client.socket():
            link.close()

    def _new_client(self, client_id: str, keep_session: bool) -> paho.Client:
        client = paho.Client(
            CallbackAPIVersion.VERSION2,
            client_id,
            clean_session=None if self._is_v5 else not keep_session,
            protocol=paho.MQTTv5 if self._is_v5 else paho.MQTTv311,
            reconnect_on_failure=False,
            manual_ack=True,
        )
        client.max_inflight_messages = MAX_IN_FLIGHT
        client.username_pw_set(self._broker.settings.username, self._broker.password)
        if self._broker.tls:
            client.tls_set_context(self._broker.tls)
        client.on_connect = self._on_connect
        client.on_publish = lambda _client, _data, number, reason, _more: self._on_answer(number, [reason])
        client.on_subscribe = lambda _client, _data, number, reasons, _more: self._on_answer(number, reasons)
        client.on_message = lambda _client, _data, message: self._inbox.append(message)
        return client

    def _connect(self, keep_session: bool) -> None:
        address, keepalive_s = urlsplit(self._broker.url), self._broker.settings.keepalive_s
        assert address.hostname and address.port
        session: dict[str, Any] = {}
        if self._is_v5 and keep_session:
            properties = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
            properties.SessionExpiryInterval = SESSION_NEVER_EXPIRES
            session = {"clean_start": False, "properties": properties}
        with self._as_link_error():
            self._client.connect(address.hostname, address.port, keepalive_s, **session)
            if isinstance(link := self._client.socket(), socket.socket):
                link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        deadline = time.monotonic() + min(keepalive_s, 10)
        while self._welcome is None:
            if time.monotonic() > deadline:
                raise LinkError(
                    f"{self._broker.url} does not answer: check the link, and that it is a broker"
                )
            self.pump()

    def _on_connect(self, _client: Any, _data: Any, _flags: Any, reason: ReasonCode, limits: Any) -> None:
        self._welcome = reason
        self.max_packet_bytes = min(MAX_PACKET_BYTES, getattr(limits, "MaximumPacketSize", MAX_PACKET_BYTES))

    def _on_answer(self, number: int, reasons: list[ReasonCode]) -> None:
        if number in self._unheeded:
            self._unheeded.remove(number)
        else:
            self._answers[number] = next((str(reason) for reason in reasons if reason.is_failure), None)

    @contextmanager
    def _as_link_error(self) -> Iterator[None]:
        try:
            yield
        except ssl.SSLError as error:
            raise LinkError(f"TLS with {self._broker.url} failed ({error}): check mqtt.ca_file") from error
        except Exception as error:  # besides OSError, paho raises all sorts on a packet it does not expect
            raise LinkError(
                f"{self._broker.url} cannot be reached ({error}): check mqtt.url, the link and the broker"
            ) from error


def payload_room_bytes(topic: str, max_packet_bytes: int = MAX_PACKET_BYTES) -> int:
    return max_packet_bytes - len(topic.encode()) - 16  # the packet's header


def passing_client_id() -> str:
    """For a short run, which must not displace the daemon at the broker."""
    return f"edge-run-{secrets.token_hex(7)}"


def check_broker(settings: MqttSettings) -> None:
    """Connect and leave, publishing nothing. Raises InputError with the likely fix."""
    try:
        Connection(Broker(settings), passing_client_id()).close()
    except UsageError as error:
        raise InputError(str(error)) from error
