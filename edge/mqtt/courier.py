"""Empties the outbox into a connection, one batch at a time."""

import logging
import time

from edge.mqtt import messages
from edge.mqtt.connection import Connection, LinkError
from edge.store import outbox
from edge.store.log import Log

logger = logging.getLogger(__name__)

# A new alert waits for one batch at most, and memory holds no more.
MAX_BATCH_MESSAGES = 256
MAX_BATCH_BYTES = 256_000
RETRY_REFUSED_S = 60
STRIKES = 3


class Courier:
    def __init__(self, log: Log, broker: str) -> None:
        self._log = log
        self._broker = broker
        self._batch_size = 1
        self._retry_refused_at = time.monotonic()
        self._last_refusal: str | None = None
        self._suspect, self._strikes = 0, 0

    def deliver_batch(self, connection: Connection) -> bool:
        """False if there was nothing to send."""
        batch = self._next_batch(refused=False)
        retrying = not batch and time.monotonic() >= self._retry_refused_at
        if retrying:
            batch = self._next_batch(refused=True)
        if not batch:
            return False
        answers: dict[int, str | None] = {}
        try:
            self._exchange(connection, batch, answers)
            self._batch_size = min(4 * self._batch_size, MAX_BATCH_MESSAGES)
        except LinkError:
            self._batch_size = 1
            if len(batch) == 1 and not answers and self._strike(*batch):
                answers = dict.fromkeys(batch, "the connection broke each time it was sent")
            raise
        finally:
            self._settle(answers, retrying)
        return True

    def _next_batch(self, *, refused: bool) -> dict[int, outbox.Message]:
        return self._log.read(
            outbox.next_batch,
            self._broker,
            refused=refused,
            max_count=self._batch_size,
            max_bytes=MAX_BATCH_BYTES,
        )

    def _exchange(
        self, connection: Connection, batch: dict[int, outbox.Message], answers: dict[int, str | None]
    ) -> None:
        sent = {}
        for number, message in batch.items():
            if payload := messages.refit(message, connection.room_bytes(message.topic)):
                sent[connection.publish(message.topic, payload)] = number
            else:
                answers[number] = f"it takes at most {connection.max_packet_bytes} bytes"
        while len(answers) < len(batch):
            connection.pump()
            taken = connection.take_answers()
            answers.update({sent[key]: taken[key] for key in taken.keys() & sent.keys()})

    def _strike(self, number: int) -> bool:
        """Some brokers refuse by hanging up. Sent alone, the message that causes it stands out."""
        self._strikes = self._strikes + 1 if number == self._suspect else 1
        self._suspect = number
        return self._strikes >= STRIKES

    def _settle(self, answers: dict[int, str | None], retrying: bool) -> None:
        refusals = [refusal for refusal in answers.values() if refusal]
        if retrying and len(refusals) == len(answers):
            self._retry_refused_at = time.monotonic() + RETRY_REFUSED_S
        if refusals and refusals[0] != self._last_refusal:
            self._last_refusal = refusals[0]
            logger.warning(
                "%s refused a message (%s); it stays in the outbox. "
                "Check that the broker's ACL lets this login publish under this device's name",
                self._broker,
                refusals[0],
            )
        if answers:
            self._log.write(outbox.settle, answers)
