"""A real mosquitto on a free loopback port, a link to it that can fail, and a listener."""

import getpass
import json
import os
import select
import shutil
import socket
import subprocess
import threading
import time
from contextlib import suppress
from pathlib import Path

import pytest
from paho.mqtt import client as paho

MOSQUITTO = shutil.which("mosquitto", path=os.pathsep.join([os.environ["PATH"], "/usr/sbin"]))


def until(condition, timeout_s=60):
    """The condition's value once it is true. The timeout only ends a test that has already failed."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Mosquitto:
    def __init__(self, folder: Path):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.port = free_port()
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self._process = None
        self._listeners = []

    def start(self, *settings):
        """Start, or restart, with these lines of config."""
        self.stop()
        lines = [f"user {getpass.getuser()}", f"listener {self.port} 127.0.0.1", "allow_anonymous true"]
        config, log = self.folder / "mosquitto.conf", self.folder / "mosquitto.log"
        config.write_text("\n".join([*lines, "set_tcp_nodelay true", *settings, ""]))
        with log.open("w") as output:
            self._process = subprocess.Popen([MOSQUITTO, "-c", config], stderr=output)
        until(lambda: " running" in log.read_text() or self._process.poll() is not None)
        assert self._process.poll() is None, log.read_text()
        return self

    def stop(self, kill=False):
        while self._listeners:
            self._listeners.pop().close()
        if self._process:
            self._process.kill() if kill else self._process.terminate()
            self._process.wait()

    def listen(self, topic="edge/#", prepare=lambda client: None):
        self._listeners.append(Listener(self.port, topic, prepare))
        return self._listeners[-1]


class Listener:
    """A subscriber that keeps every message, and can publish."""

    def __init__(self, port, topic, prepare):
        self.messages = []
        subscribed = threading.Event()
        self._client = client = paho.Client(paho.CallbackAPIVersion.VERSION2, protocol=paho.MQTTv5)
        client.on_message = lambda _client, _data, message: self.messages.append(message)
        client.on_subscribe = lambda *_: subscribed.set()
        prepare(client)
        client.connect("127.0.0.1", port)
        client.subscribe(topic, qos=1)
        client.loop_start()
        until(subscribed.is_set)

    def payloads(self, kind):
        """What has come on edge/+/<kind> so far: parsed JSON, or the bare word for `available`."""
        read = bytes.decode if kind == "available" else json.loads
        return [read(message.payload) for message in self.messages if message.topic.endswith(f"/{kind}")]

    def wait_for(self, kind, count=1):
        until(lambda: sum(message.topic.endswith(f"/{kind}") for message in self.messages) >= count)
        return self.payloads(kind)

    def publish(self, topic, payload, retain=False):
        payload = json.dumps(payload) if isinstance(payload, dict) else payload
        self._client.publish(topic, payload, qos=1, retain=retain).wait_for_publish(30)

    def close(self):
        self._client.disconnect()
        self._client.loop_stop()


class RadioLink:
    """Relays to a broker. What goes in a direction named in `swallowing` vanishes without an error."""

    def __init__(self, broker: Mosquitto):
        self.swallowing = set()  # of "up" and "down"
        self.swallowed_bytes = 0
        self._broker = broker
        self._server = socket.create_server(("127.0.0.1", 0))
        self.url = f"mqtt://127.0.0.1:{self._server.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        self._server.shutdown(socket.SHUT_RDWR)
        self._server.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._relay, args=[self._server.accept()[0]], daemon=True).start()

    def _relay(self, rig):
        with suppress(OSError), rig, socket.create_connection(("127.0.0.1", self._broker.port)) as broker:
            routes = {rig: ("up", broker), broker: ("down", rig)}
            holed = set()  # TCP never delivers what comes after a hole
            while True:
                for end in select.select(list(routes), [], [])[0]:
                    direction, other_end = routes[end]
                    if not (data := end.recv(65536)):
                        return
                    holed |= self.swallowing
                    if direction in holed:
                        self.swallowed_bytes += len(data)
                    else:
                        other_end.sendall(data)


@pytest.fixture
def broker(tmp_path):
    if not MOSQUITTO:
        pytest.skip("needs mosquitto")
    broker = Mosquitto(tmp_path / "broker").start()
    yield broker
    broker.stop()
