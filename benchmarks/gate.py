"""How often a spoilt photograph's cracks are called clear, and how often a good one is refused.

    python benchmarks/gate.py LABELLED_FOLDER... [--pictures 1000] [--milder]

"Lost" is the share of the tiles marked `#` in the original that become `.`; in brackets, of only those that
the label also calls cracked. "Unjudged" is the share of all tiles that are `?`.
"""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import click
import numpy as np

from calibration.datasets import Example, list_examples
from calibration.gate.faults import Faults
from calibration.scores import tile_truth
from edge.config.gate import GateSettings
from edge.pictures import read_frame
from edge.records.tiles import CLEAR, UNJUDGED
from edge.vision.inspector import Inspector

ORDINARY_JPEG_QUALITY = 90
FAULTS = {
    "normal softness: σ 1.3, noise 2": Faults(defocus_sigma_px=1.3, noise=2),
    "defocus σ 3, noise 2": Faults(defocus_sigma_px=3, noise=2),
    "defocus σ 3, noise 5": Faults(defocus_sigma_px=3, noise=5),
    "motion 15 px": Faults(motion_px=15),
    "brightness × 0.08": Faults(brightness=0.08),
    "brightness × 3.5": Faults(brightness=3.5),
    "noise 25": Faults(noise=25),
    "JPEG quality 8": Faults(jpeg_qualities=(8,)),
}
MILDER_FAULTS = {
    "defocus σ 2, noise 3": Faults(defocus_sigma_px=2, noise=3),
    "motion 8 px": Faults(motion_px=8),
    "brightness × 0.25, noise 2": Faults(brightness=0.25, noise=2),
    "brightness × 1.5": Faults(brightness=1.5),
    "noise 8": Faults(noise=8),
    "noise 16": Faults(noise=16),
    "JPEG quality 25": Faults(jpeg_qualities=(25,)),
}


def count(examples: list[Example], faults: dict[str, Faults]) -> dict[str, Counter[str]]:
    inspector, rng = Inspector(None, GateSettings()), np.random.default_rng(0)
    counts: dict[str, Counter[str]] = {name: Counter() for name in ("original", *faults)}
    for example in examples:
        frame = read_frame(example.path)
        original = inspector.inspect(frame).tiles
        label = example.mask(frame.grey.shape)
        found = original.cracked
        true = found if label is None else found & tile_truth(label)[0]
        marks = {"original": original.marks}
        for name, fault in faults.items():
            saved = replace(fault, jpeg_qualities=(*fault.jpeg_qualities, ORDINARY_JPEG_QUALITY))
            marks[name] = inspector.inspect(replace(frame, grey=saved.apply(frame.grey, rng))).tiles.marks
        for name, grid in marks.items():
            counts[name].update(tiles=grid.size, unjudged=np.sum(grid == UNJUDGED))
            counts[name].update(found=found.sum(), lost=np.sum(grid[found] == CLEAR))
            counts[name].update(true=true.sum(), true_lost=np.sum(grid[true] == CLEAR))
    return counts


@click.command(help=__doc__)
@click.argument("folders", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--pictures", default=1000, help="At most about this many from each folder.")
@click.option("--milder", is_flag=True, help="Also try faults that lie near the gate's limits.")
def main(folders: tuple[Path, ...], pictures: int, milder: bool) -> None:
    for folder in folders:
        examples = list_examples([folder])
        counts = count(examples[:: -(-len(examples) // pictures)], FAULTS | (MILDER_FAULTS if milder else {}))
        print(f"\n{folder.name}: {counts['original']['tiles']} tiles, {counts['original']['found']} marked #")
        print(f"{'':32} {'lost':>15} {'unjudged':>9}")
        for name, n in counts.items():
            lost, true_lost = n["lost"] / max(1, n["found"]), n["true_lost"] / max(1, n["true"])
            print(f"{name:32} {lost:6.1%} ({true_lost:6.1%}) {n['unjudged'] / n['tiles']:9.1%}")


if __name__ == "__main__":
    main()
