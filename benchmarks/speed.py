"""Times edge-capture beside the baseline, in one run, on 5472×3648 mosaics of real photographs.

python benchmarks/speed.py ../shared/data/eval
"""

import logging
import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import cv2
import numpy as np
from baseline import Baseline

from calibration.datasets import list_examples
from edge.pictures import decode_colour

WIDTH_PX, HEIGHT_PX, PIECE_PX = 5472, 3648, 384
CRACKED_PIECES = {"mostly clean": 0.05, "heavily cracked": 0.5, "cracked all over": 1.0}
# Reports its own peak, since a child's count starts from its parent's size.
COMMAND = """
import atexit, sys
from edge.cli.capture import main
atexit.register(lambda: sys.stderr.writelines(line for line in open("/proc/self/status") if "VmHWM" in line))
main()
"""


def write_frames(folder: Path, pictures: dict[bool, list], cracked_share: float, count: int) -> None:
    rng = np.random.default_rng(0)
    folder.mkdir()
    for number in range(count):
        frame = np.empty((HEIGHT_PX, WIDTH_PX, 3), np.uint8)
        for top in range(0, HEIGHT_PX, PIECE_PX):
            for left in range(0, WIDTH_PX, PIECE_PX):
                choices = pictures[rng.random() < cracked_share]
                source = choices[rng.integers(len(choices))]
                row, column = (rng.integers(side - PIECE_PX + 1) for side in source.shape[:2])
                piece = frame[top : top + PIECE_PX, left : left + PIECE_PX]
                piece[:] = source[row : row + piece.shape[0], column : column + piece.shape[1]]
        cv2.imwrite(str(folder / f"{number:03}.jpg"), frame, [cv2.IMWRITE_JPEG_QUALITY, 92])


def run(photographs: Path, data: Path) -> tuple[list[float], float]:
    """When each record was printed, which follows its commit, in seconds from the start; and peak MB."""
    start = time.perf_counter()
    arguments = [photographs, "--data", data, "--config", os.devnull, "--json"]
    with subprocess.Popen(
        [sys.executable, "-c", COMMAND, *arguments], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        moments_s = [time.perf_counter() - start for _ in process.stdout]
        remarks = process.stderr.read().decode()
    if process.returncode:
        raise click.ClickException(remarks)
    shutil.rmtree(data)
    return moments_s, int(remarks.split()[-2]) / 1024


@click.command(help=__doc__)
@click.argument("labelled", type=click.Path(exists=True, path_type=Path))
@click.option("--frames", default=22, type=click.IntRange(6), help="Of each kind.")
@click.option("--rounds", default=3, type=click.IntRange(1))
def main(labelled: Path, frames: int, rounds: int) -> None:
    logging.disable(logging.WARNING)
    pictures = {True: [], False: []}
    for example in list_examples([labelled]):
        grey, mask = example.read()
        if mask is not None and min(grey.shape) >= PIECE_PX:
            pictures[bool(mask.any())].append(decode_colour(example.path.read_bytes(), str(example.path)))
    with TemporaryDirectory() as name:
        scratch = Path(name)
        baseline = Baseline(scratch)
        print(
            f"Medians of {rounds} rounds on {os.cpu_count()} cores; baseline in batches of {baseline.batch}."
        )
        print(
            "| Frames | Baseline s | Ours s | Ratio | Peak MB | Command, one frame, s |\n"
            + "| --- " * 6
            + "|"
        )
        for kind, share in CRACKED_PIECES.items():
            write_frames(scratch / kind, pictures, share, frames)
            results = []
            for _ in range(rounds):
                theirs_s = baseline.frame_seconds()
                moments_s, peak_mb = run(scratch / kind, scratch / "data")
                ours_s = (moments_s[-1] - moments_s[1]) / (frames - 2)  # the first two carry the start-up
                alone_s = run(scratch / kind / "000.jpg", scratch / "data")[0][0]
                results.append((theirs_s, ours_s, theirs_s / ours_s, peak_mb, alone_s))
            medians = map(statistics.median, zip(*results, strict=True))
            print("| {} | {:.2f} | {:.3f} | {:.1f} | {:.0f} | {:.2f} |".format(kind, *medians), flush=True)


if __name__ == "__main__":
    main()
