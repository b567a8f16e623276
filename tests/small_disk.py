"""A small tmpfs, for real disk-full errors. It is private to one process tree, so it needs no root."""

import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path


def on_small_disk(folder: Path, size_mb: int, command: list) -> list:
    """The command line that runs `command` with a disk of this size mounted on the folder."""
    folder.mkdir(parents=True, exist_ok=True)
    script = f'mount -t tmpfs -o size={size_mb}m small "$0" && exec "$@"'
    return ["unshare", "--map-root-user", "--mount", "sh", "-c", script, folder, *command]


def can_mount(folder: Path) -> bool:
    return (
        bool(shutil.which("unshare")) and subprocess.run(on_small_disk(folder, 1, ["true"])).returncode == 0
    )


def fill(disk: Path, leave_share: float = 0) -> None:
    """Let some other program's file take all but this share of the disk."""
    with (disk / "filler").open("wb") as filler, suppress(OSError):
        usage = shutil.disk_usage(disk)
        os.posix_fallocate(filler.fileno(), 0, usage.free - int(leave_share * usage.total))
