"""Our BRISQUE beside OpenCV's on the same tiles, as they are and spoilt: agreement, and CPU time.

    python benchmarks/brisque.py PHOTO|FOLDER... --opencv-python VENV/bin/python

VENV holds opencv-contrib-python-headless, which cannot share one with the project's OpenCV.
"""

import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click
import numpy as np

from calibration.gate.faults import Faults
from edge.config.gate import GateSettings
from edge.pictures import read_frame
from edge.pictures.folders import list_photographs
from edge.records.tiles import TILE_PX
from edge.vision.gate import Gate
from edge.vision.gate.windows import tile_windows

ROWS, COLUMNS = 17, 25  # the tiles of a 20 MP frame
FAULTS = {
    "as they are": Faults(),
    "blurred": Faults(defocus_sigma_px=3, jpeg_qualities=(90,)),
    "noisy": Faults(noise=25),
    "dark": Faults(brightness=0.08, jpeg_qualities=(90,)),
    "clipped": Faults(brightness=2, jpeg_qualities=(90,)),
    "compressed": Faults(jpeg_qualities=(8,)),
}
OPENCV = """
import sys, time, cv2, numpy
tiles, models = sys.argv[1:]
cv2.setNumThreads(1)
files = [f"{models}/brisque_{name}_live.yml" for name in ("model", "range")]
scorer = cv2.quality.QualityBRISQUE_create(*files)
tiles, start = numpy.load(tiles), time.process_time()
print(*[scorer.compute(tile)[0] for tile in tiles], time.process_time() - start)
"""


@click.command(help=__doc__)
@click.argument("photos", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--opencv-python", required=True, type=click.Path(exists=True))
@click.option("--opencv-models", default="/usr/share/opencv4/quality", show_default=True)
def main(photos: tuple[Path, ...], opencv_python: str, opencv_models: str) -> None:
    rng, gate = np.random.default_rng(0), Gate(GateSettings())
    paths = [
        photo.path for photo in list_photographs(photos).photographs if photo.path.parent.name != "masks"
    ]
    windows = [tile_windows(read_frame(paths[i]).grey) for i in rng.integers(len(paths), size=ROWS * COLUMNS)]
    originals = [each[rng.integers(len(each))] for each in windows]
    for name, fault in FAULTS.items():
        tiles = np.stack([fault.apply(tile, rng) for tile in originals])
        frame = tiles.reshape(ROWS, COLUMNS, TILE_PX, TILE_PX).swapaxes(1, 2).reshape(ROWS * TILE_PX, -1)
        with ThreadPoolExecutor(1) as pool:
            gate.judge(frame, pool)
            start = time.process_time()
            ours = gate.judge(frame, pool).brisque.ravel()
            our_s = time.process_time() - start
        with tempfile.TemporaryDirectory() as folder:
            np.save(path := Path(folder, "tiles.npy"), tiles)
            printed = subprocess.check_output([opencv_python, "-c", OPENCV, path, opencv_models])
        *theirs, their_s = map(float, printed.split())
        print(
            f"{name:12} largest difference {np.abs(ours - theirs).max():.2f}; "
            f"whole gate {our_s * 1000:.0f} ms, "
            f"{their_s / our_s:.1f} times quicker than OpenCV's BRISQUE alone; "
            f"{np.mean(ours >= 45):.0%} score 45+"
        )


if __name__ == "__main__":
    main()
