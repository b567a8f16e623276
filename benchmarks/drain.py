"""How fast a backlog reaches a real mosquitto, and in how much memory: python -m benchmarks.drain"""

import logging
import multiprocessing
import resource
import tempfile
import time
from pathlib import Path

import click
from paho.mqtt import publish

from edge.mqtt import messages
from edge.records.result import to_json
from edge.store import outbox
from edge.store.log import Log
from tests.broker import Mosquitto
from tests.scripted import log_frames, open_pipeline, picture


def queue(data: Path, url: str, count: int) -> bytes:
    """Fill the outbox with copies of a cracked frame's record, given the tile grid of a 20 MP frame."""
    [record] = log_frames(data, [picture(1, crack_px=6)])
    record["tiles"] |= {"rows": ["." * 25] * 17, "brisque": [[23.4] * 25] * 17}
    payload, topic = to_json(record).encode(), messages.topic("rig", "map")
    with Log(data) as log:
        for start in range(0, count, 1000):
            numbers = range(start, min(start + 1000, count))
            log.write(
                outbox.add,
                url,
                [outbox.Message(str(n), topic, payload, outbox.MAP_PRIORITY) for n in numbers],
            )
    return payload


def drain(data: Path, url: str) -> tuple[float, int, float]:
    started = time.perf_counter()
    with open_pipeline(data, url, mqtt={"linger_s": 3600}) as pipeline:
        pass
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    return time.perf_counter() - started, pipeline.messages_left, peak_mb


def bare_rate(port: int, payload: bytes, count: int = 5000) -> float:
    """paho's own helper, from memory, with no log behind it."""
    logging.getLogger("paho").setLevel(logging.CRITICAL)  # the helper complains of its own disconnection
    started = time.perf_counter()
    publish.multiple([("bare", payload, 1)] * count, "127.0.0.1", port)
    return count / (time.perf_counter() - started)


@click.command()
@click.option("--messages", "count", default=100_000)
def main(count: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        broker = Mosquitto(Path(scratch) / "broker").start()
        try:
            for backlog in (count // 10, count):
                data = Path(scratch) / str(backlog)
                payload = queue(data, broker.url, backlog)
                with multiprocessing.get_context("spawn").Pool(1) as fresh_process:
                    seconds, left, peak_mb = fresh_process.apply(drain, (data, broker.url))
                rate = (backlog - left) / seconds
                print(
                    f"{backlog} messages of {len(payload)} bytes: {rate:.0f} a second, {left} left, "
                    f"peak memory {peak_mb:.0f} MB, {rate / bare_rate(broker.port, payload):.2f} × bare paho"
                )
        finally:
            broker.stop()


if __name__ == "__main__":
    main()
