"""The BRISQUE paper's data cleaning: a copy of a labelled folder without its poor pictures."""

import shutil
from concurrent.futures import Executor
from pathlib import Path

from calibration.datasets import Example
from calibration.gate.study import picture_brisque, too_poor
from edge.vision.gate import Gate


def passes(example: Example, gate: Gate, pool: Executor, threshold: float) -> bool:
    """The score alone would keep flat and noisily blurred pictures, so the gate must pass it too."""
    grey = example.grey()
    quality = gate.judge(grey, pool)
    return picture_brisque(quality, grey.shape) < threshold and not too_poor(quality, grey.shape)


def copy_example(example: Example, source: Path, destination: Path) -> None:
    """With its mask, and in the same layout."""
    for path in filter(None, (example.path, example.mask_path)):
        copy = destination / path.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(path, copy)
