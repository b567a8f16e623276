"""Times edge-capture from one small tile up to a 200 MP mosaic, and each command's --help.

python benchmarks/sizes.py ../shared/data/eval
"""

import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import click
from mosaics import RIG_FRAME_PX, photographs, write_mosaics

from calibration.bench.command import time_command
from edge.config import Config

PIECE_PX, CRACKED_SHARE = 384, 0.2
SIZES = {  # and how many of each
    "227 px tile": ((227, 227), 10_000),
    "12 MP": ((4032, 3024), 10),
    "20 MP": (RIG_FRAME_PX, 10),
    "200 MP": ((17_304, 11_536), 4),
}


def help_seconds(command: str) -> float:
    start = time.perf_counter()
    subprocess.run([Path(sys.executable).with_name(command), "--help"], check=True, capture_output=True)
    return time.perf_counter() - start


@click.command(help=__doc__)
@click.argument("labelled", type=click.Path(exists=True, path_type=Path))
def main(labelled: Path) -> None:
    for command in ("edge-capture", "edge-survey", "edge-calibrate"):
        print(f"{command} --help: {statistics.median(help_seconds(command) for _ in range(7)):.2f} s")
    pictures = photographs(labelled, PIECE_PX)
    print("| Picture | One alone, s | Peak MB | Batch of | Each, s | Peak MB |\n" + "| --- " * 6 + "|")
    for name, (size_px, count) in SIZES.items():
        with TemporaryDirectory() as scratch:
            folder = write_mosaics(Path(scratch) / name, pictures, PIECE_PX, CRACKED_SHARE, count, size_px)
            alone, batch = (time_command([path], Config()) for path in (min(folder.iterdir()), folder))
        print(
            f"| {name} | {alone.first_result_s:.2f} | {alone.peak_mb:.0f} "
            f"| {count:,} | {batch.frame_s:.4f} | {batch.peak_mb:.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
