"""Is anything lost? The real daemon and collector, under kills and outages: python -m benchmarks.faults"""

import hashlib
import json
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

import click

from tests.broker import Mosquitto, RadioLink, until
from tests.scripted import column
from tests.small_disk import fill, on_small_disk

RIG_CONFIG = """
device = "rig"
[sim]
width_px = 224
height_px = 224
cracks = {cracks}
seed = {seed}
frames_per_scene = 20
[camera]
name = "sim"
retakes = 0
[trigger]
on = "{trigger}"
interval_s = 0.01
[mqtt]
url = "{url}"
commands = true
keepalive_s = 2
"""


class Site:
    """A rig on a small disk, a radio link, a broker whose queue is too short, and a collector."""

    def __init__(self, folder: Path, cleanup: ExitStack, broker_queue: int) -> None:
        self.folder, self._cleanup = folder, cleanup
        self.suffered = Counter()
        self.disk, self.rig, self.office = folder / "disk", folder / "disk" / "data", folder / "office"
        self._broker_config = [
            "persistence true",
            f"persistence_location {folder}/",
            f"max_queued_messages {broker_queue}",
        ]
        self.broker = Mosquitto(folder / "broker").start(*self._broker_config)
        self.radio = RadioLink(self.broker)
        cleanup.callback(self.broker.stop)
        cleanup.callback(self.radio.close)
        self._start_collector()
        until(lambda: "Collecting" in self.said("survey"))

    def start_daemon(self, seed: int, trigger: str = "interval") -> subprocess.Popen:
        config = self.folder / "rig.toml"
        config.write_text(RIG_CONFIG.format(url=self.radio.url, seed=seed, cracks=seed % 2, trigger=trigger))
        return self._start("capture", "--config", config, "--data", self.rig, "--json")

    def printed(self, program: str) -> list[dict]:
        """Every whole line; a kill may cut one short."""
        messages = []
        for line in (self.folder / f"{program}.out").read_text().splitlines():
            with suppress(ValueError):
                messages.append(json.loads(line))
        return messages

    def said(self, program: str) -> str:
        return (self.folder / f"{program}.err").read_text()

    def _start(self, program: str, *arguments) -> subprocess.Popen:
        command = [sys.executable, "-c", f"from edge.cli.{program} import main; main()", *arguments]
        with (
            (self.folder / f"{program}.out").open("a") as out,
            (self.folder / f"{program}.err").open("a") as err,
        ):
            print(file=out, flush=True)
            process = self._cleanup.enter_context(subprocess.Popen(command, stdout=out, stderr=err))
        self._cleanup.callback(process.kill)
        return process

    def _start_collector(self) -> None:
        flags = ["--config", "/dev/null", "--data", self.office, "--mqtt", self.broker.url, "--json"]
        self.collector = self._start("survey", "collect", *flags)

    @contextmanager
    def fault(self, name: str):
        self.suffered[name] += 1
        match name.split():
            case ["broker", how]:
                self.broker.stop(kill=how == "killed")
                yield
                self.broker.start(*self._broker_config)
            case ["swallowed", direction]:
                self.radio.swallowing = {direction}
                yield
                self.radio.swallowing = set()
            case ["collector", "slow"]:
                with _stuttering(self.collector):
                    yield
            case ["collector", how]:
                self.collector.kill() if how == "killed" else self.collector.terminate()
                self.collector.wait()
                yield
                self._start_collector()
            case ["disk", how]:
                fill(self.disk, leave_share=0.07 if how == "low" else 0)
                yield
                (self.disk / "filler").unlink()


def fault_schedule(chance: random.Random):
    """The faults of each life. Every kind comes once in five lives, beside a random choice of the others."""
    parts = [
        ["broker stopped", "broker killed", "swallowed up", "swallowed down", None],
        ["collector stopped", "collector killed", "collector slow", None, None],
        ["disk low", "disk full", None, None, None],
    ]
    while True:
        for faults in zip(*(chance.sample(part, len(part)) for part in parts), strict=True):
            yield [fault for fault in faults if fault]


@contextmanager
def _stuttering(process: subprocess.Popen):
    def stutter() -> None:
        while not done.wait(0.02):
            process.send_signal(signal.SIGSTOP)
            done.wait(0.5)
            process.send_signal(signal.SIGCONT)

    done = threading.Event()
    thread = threading.Thread(target=stutter)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def log_is_sound(site: Site, checked: set[str]) -> bool:
    """Judged on a copy, so that the daemon meets the files just as the kill left them."""
    with tempfile.TemporaryDirectory(dir=site.folder) as scratch:
        for file in site.rig.glob("log.db*"):
            shutil.copy(file, scratch)
        intact = column(Path(scratch), "PRAGMA integrity_check") == ["ok"]
        named = set(column(Path(scratch), "SELECT picture FROM frames UNION SELECT picture FROM pending")) - {
            None
        }
    new = [site.rig / name for name in named - checked]
    checked |= named
    return (
        intact
        and all((site.rig / name).is_file() for name in named)
        and all(hashlib.sha256(file.read_bytes()).hexdigest().startswith(file.stem) for file in new)
    )


def live_and_die(site: Site, chance: random.Random, frames: int, faults: list[str], early: bool) -> None:
    """One life of the daemon. Each fault begins at a random frame and lasts until after the kill."""
    daemon = site.start_daemon(chance.randrange(10**6))
    with ExitStack() as ongoing, (site.folder / "capture.out").open("rb") as output:
        output.seek(0, 2)
        reported = 0

        def has_reported(count: int) -> bool:
            nonlocal reported
            assert daemon.poll() is None, site.said("capture")[-2000:]
            reported += output.read().count(b"\n")
            return reported >= count

        for fault in faults:
            until(partial(has_reported, chance.randint(1, frames // 2 + 1)), 120)
            ongoing.enter_context(site.fault(fault))
        if not early:
            until(partial(has_reported, max(frames, reported + frames // 3)), 120)
        time.sleep(chance.uniform(0, 2 if early else 0.1))
        daemon.kill()
        daemon.wait()


def run(site: Site, frames: int, kills: int, seed: int) -> dict:
    chance, checked, unsound = random.Random(seed), set(), 0
    early = set(chance.sample(range(1, kills), kills // 10))  # during start-up and recovery
    schedule = fault_schedule(chance)
    for life in range(kills):
        faults = [] if life in early else next(schedule)
        live_and_die(site, chance, -(-frames // (kills - len(early))), faults, life in early)
        unsound += not log_is_sound(site, checked)

    def ids(data: Path, table: str = "frames") -> set[str]:
        return set(column(data, f"SELECT id FROM {table}"))

    def settled() -> bool:
        time.sleep(0.5)
        return (
            not ids(site.rig, "pending") and not ids(site.rig, "outbox") and ids(site.rig) == ids(site.office)
        )

    site.start_daemon(seed, trigger="command")
    with suppress(AssertionError):  # the figures below then say what is missing
        until(settled, 120 + frames / 20)
    reported = {record["frame"] for record in site.printed("capture")}
    alerts_printed = Counter(alert["id"] for alert in site.printed("survey"))
    return {
        "frames reported": len(reported),
        "frames in the rig's log": len(ids(site.rig)),
        "frames without a picture": column(site.rig, "SELECT count(*) FROM frames WHERE picture IS NULL")[0],
        "alerts": len(ids(site.rig, "alerts")),
        "kills": kills,
        "other faults": dict(site.suffered),
        "bytes swallowed": site.radio.swallowed_bytes,
        "gap reports": site.said("survey").count("missing"),
        "failures": {
            "kills that left an unsound log": unsound,
            "reported, but not in the rig's log": len(reported - ids(site.rig)),
            "in only one of the two logs": len(ids(site.rig) ^ ids(site.office)),
            "alerts in only one of the two logs": len(ids(site.rig, "alerts") ^ ids(site.office, "alerts")),
            "alerts printed twice": sum(count > 1 for count in alerts_printed.values()),
            "tracebacks": (site.said("capture") + site.said("survey")).count("Traceback"),
        },
    }


@click.command()
@click.option("--frames", default=10_000)
@click.option("--kills", default=100)
@click.option("--seed", default=0)
@click.option("--folder", type=Path, help="Keep the collector's log and both programs' output here.")
@click.option("--mounted", is_flag=True, hidden=True)
def main(frames: int, kills: int, seed: int, folder: Path | None, mounted: bool) -> None:
    with ExitStack() as cleanup:
        folder = folder or Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        if not mounted:
            again = [sys.executable, "-m", __spec__.name, *sys.argv[1:], "--folder", folder, "--mounted"]
            sys.exit(subprocess.call(on_small_disk(folder / "disk", 200 + frames // 10, again)))
        figures = run(
            Site(folder.resolve(), cleanup, broker_queue=max(5, frames // kills // 3)), frames, kills, seed
        )
    print(json.dumps(figures, indent=1))
    sys.exit(any(figures["failures"].values()))


if __name__ == "__main__":
    main()
