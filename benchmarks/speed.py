"""Times edge-capture beside the baseline, in one run, on 5472×3648 mosaics of real photographs.

python benchmarks/speed.py ../shared/data
"""

import logging
import os
import statistics
from pathlib import Path
from tempfile import TemporaryDirectory

import click
from baseline import Baseline
from mosaics import photographs, write_mosaics

from calibration.bench.command import time_command
from edge.config import Config

# The pictures, the side of a piece, and the share of pieces that come from cracked pictures.
KINDS = {
    "mostly clean": ("eval", 384, 0.05),
    "heavily cracked": ("eval", 384, 0.5),
    "cracked gravel all over": ("eval/quay", 256, 1),
    "map-cracked asphalt all over": ("train/asphalt", 256, 1),
    "wide cracks all over": ("eval/metu", 224, 1),
}


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--frames", default=14, type=click.IntRange(6), help="Of each kind.")
@click.option("--rounds", default=3, type=click.IntRange(1))
def main(data: Path, frames: int, rounds: int) -> None:
    logging.disable(logging.WARNING)
    with TemporaryDirectory() as name:
        scratch = Path(name)
        baseline = Baseline(scratch)
        print(f"Medians of {rounds} rounds on {os.cpu_count()} cores; baseline batches of {baseline.batch}.")
        print("| Frames | Baseline s | Ours s | Ratio | Peak MB | Command, one frame, s |")
        print("| --- " * 6 + "|")
        for kind, (source, piece_px, share) in KINDS.items():
            pictures = photographs(data / source, piece_px)
            folder = write_mosaics(scratch / kind, pictures, piece_px, share, frames)
            results = []
            for _ in range(rounds):
                theirs_s, ours = baseline.frame_seconds(), time_command([folder], Config())
                alone_s = time_command([min(folder.iterdir())], Config()).first_result_s
                results.append((theirs_s, ours.frame_s, theirs_s / ours.frame_s, ours.peak_mb, alone_s))
            medians = map(statistics.median, zip(*results, strict=True))
            print("| {} | {:.2f} | {:.3f} | {:.1f} | {:.0f} | {:.2f} |".format(kind, *medians), flush=True)


if __name__ == "__main__":
    main()
