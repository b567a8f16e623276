"""One of our commands, timed from typing it."""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryFile

import click


def timed(program: str, *arguments: object) -> str:
    """Its time and peak memory, as columns of a table."""
    command = [Path(sys.executable).with_name(program), *map(str, arguments)]
    with TemporaryFile("w+") as said:
        started_s = time.perf_counter()
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=said, stderr=said).pid, 0)
        elapsed_s = time.perf_counter() - started_s
        if status:
            said.seek(0)
            raise click.ClickException(said.read())
    cpu_s = usage.ru_utime + usage.ru_stime
    return f"{elapsed_s:7.1f} s{cpu_s:7.1f} CPU-s{usage.ru_maxrss / 1024:6.0f} MB of memory"
