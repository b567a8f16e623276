"""Times the real `edge-capture` command, from a photograph on disk to its committed row."""

import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from edge.config import Config
from edge.errors import InputError
from edge.pipeline import LANES

_COMMAND = (sys.executable, "-c", "from edge.cli.capture import main; main()")


@dataclass(frozen=True)
class Timing:
    first_result_s: float  # from typing the command
    frame_s: float | None  # once under way, if there were frames enough
    peak_mb: float | None  # where the system tells


def time_command(photographs: Sequence[Path], config: Config) -> Timing:
    """With the config's model and compute settings, into a scratch log, and publishing nothing."""
    with TemporaryDirectory() as scratch, TemporaryFile("w+") as remarks:
        settings = Path(scratch) / "config.toml"
        settings.write_text(
            f'[compute]\nprovider = "{config.compute.provider}"\nthreads = {config.compute.threads}\n'
        )
        flags: list[str | Path] = ["--json", "--config", settings, "--data", Path(scratch) / "data"]
        flags += ["--model", config.model] if config.model else []
        moments_s, peak_mb, start = [], None, time.perf_counter()
        arguments = [*_COMMAND, *flags, "--", *photographs]
        with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=remarks) as process:
            for _ in process.stdout or ():  # a record is printed once it is committed
                moments_s.append(time.perf_counter() - start)
                peak_mb = peak_memory_mb(process.pid) or peak_mb
        if process.returncode:
            remarks.seek(0)
            raise InputError(f"edge-capture failed: {remarks.read().strip()}")
    steady_s = moments_s[LANES - 1 :]  # the first of each lane carries the start-up
    frame_s = (steady_s[-1] - steady_s[0]) / (len(steady_s) - 1) if len(steady_s) > LANES else None
    return Timing(moments_s[0], frame_s, peak_mb)


def peak_memory_mb(pid: int) -> float | None:
    """Not from getrusage, where a child's count starts at its parent's size."""
    with suppress(OSError, IndexError):
        return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024
    return None
