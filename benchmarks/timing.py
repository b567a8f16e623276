"""One of our commands, timed from typing it."""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryFile

import click

from calibration.bench.command import peak_memory_mb

_POLL_S = 0.02


def timed(program: str, *arguments: object) -> str:
    """Its time and peak memory, as columns of a table."""
    command = [Path(sys.executable).with_name(program), *map(str, arguments)]
    with TemporaryFile("w+") as said:
        started_s, earlier_cpu_s, peak_mb = time.perf_counter(), _childrens_cpu_s(), 0.0
        with subprocess.Popen(command, stdout=said, stderr=said) as process:
            while process.poll() is None:
                peak_mb = peak_memory_mb(process.pid) or peak_mb
                time.sleep(_POLL_S)
        elapsed_s = time.perf_counter() - started_s
        if process.returncode:
            said.seek(0)
            raise click.ClickException(said.read())
    return f"{elapsed_s:7.1f} s{_childrens_cpu_s() - earlier_cpu_s:7.1f} CPU-s{peak_mb:6.0f} MB of memory"


def _childrens_cpu_s() -> float:
    times = os.times()
    return times.children_user + times.children_system
