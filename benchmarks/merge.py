"""Measures edge-survey merge.

python benchmarks/merge.py accuracy ../shared/data/eval/large/*.jpg --simulated 1
python benchmarks/merge.py scaling 50 500
"""

import json
import os
import subprocess
import sys
import time
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import cv2
import numpy as np
from known_survey import Shot, log_shots, traces_in_view
from scipy.cluster.hierarchy import DisjointSet
from scipy.spatial import KDTree

from edge.pictures import read_frame
from edge.pictures.jpeg import encode_jpeg
from edge.records.scale import Scale
from edge.synthetic.cracks import DrawnCrack, grow_branch, grow_crack, paint_crack
from edge.synthetic.survey import Shake, aim, fresh_concrete, photograph, plan_passes

MM_PER_PX = 0.1
OVERLAP = 0.65
ON_IT_PX = 8  # a merged crack this near a known one lies on it
DISTINCT_PX = 24  # a detector breaks a crack into pieces, which are one crack if they come this near
FULL_PX, ENLARGEMENT = (5472, 3648), 4
# Reports its own peak, since a child's count starts from its parent's size.
COMMAND = """
import atexit, sys
from edge.cli.{} import main
atexit.register(lambda: sys.stderr.writelines(line for line in open("/proc/self/status") if "VmHWM" in line))
main()
"""


@click.group(help=__doc__)
def main():
    pass


@main.command()
@click.argument("pictures", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--simulated", default=0, help="How many simulated surfaces to add.")
@click.option("--seed", default=0)
@click.option("--keep", type=Path, help="Leave the frames, logs and mosaics in this folder.")
def accuracy(pictures, simulated, seed, keep):
    """Cuts each picture into a survey, and compares its merge with the cracks of the uncut picture."""
    rng = np.random.default_rng(seed)
    surfaces = {path.stem: (read_frame(path).grey, None) for path in pictures}
    surfaces |= {f"simulated-{number}": simulated_surface(rng) for number in range(1, simulated + 1)}
    with TemporaryDirectory() as scratch:
        for name, (surface, drawn) in surfaces.items():
            click.echo(f"{name}: {json.dumps(compare(rng, surface, drawn, Path(keep or scratch) / name))}")


@main.command()
@click.argument("frame_counts", nargs=-1, type=int)
@click.option("--keep", type=Path, help="Leave the logs in this folder, and use those that are there.")
def scaling(frame_counts, keep):
    """Merges surveys of this many 20 MP frames, enlarged from a simulated surface."""
    for count in frame_counts:
        with TemporaryDirectory() as scratch:
            if not (data := Path(keep or scratch) / str(count)).exists():
                log_shots(data, large_shots(np.random.default_rng(0), count), "wall")
            wall_s, cpu_s = time.perf_counter(), sum(os.times()[2:4])
            printed, peak_mb = run("survey", "merge", "--data", data, "--survey", "wall", "--json")
            wall_s, cpu_s = time.perf_counter() - wall_s, sum(os.times()[2:4]) - cpu_s
        surfaces = json.loads(printed)["surfaces"]
        crack_count = sum(len(surface["cracks"]) for surface in surfaces)
        click.echo(
            f"{count} frames: {wall_s / count:.2f} s a frame ({cpu_s / count:.2f} s of CPU), "
            f"{peak_mb:.0f} MB; {len(surfaces)} surface, {crack_count} cracks"
        )


def run(command, *arguments):
    """What the command printed, and its peak memory in MB."""
    line = [sys.executable, "-c", COMMAND.format(command), *arguments, "--config", os.devnull]
    done = subprocess.run(line, capture_output=True, text=True)
    if done.returncode:
        raise click.ClickException(done.stderr)
    return done.stdout, int(done.stderr.split()[-2]) / 1024


def simulated_surface(rng):
    """The picture, and the cracks drawn on it. One has a branch, and two run side by side."""
    starts = [
        (300, 200, 1.55, 1400, 5),
        (900, 300, 0.1, 1300, 3),
        (900, 900, 0, 900, 7),
        (900, 1500, 0, 1200, 4),
    ]
    cracks = [grow_crack(rng, np.float32([x, y]), *rest, roughness=0.13) for x, y, *rest in starts]
    beside = cracks[0].path_px[100:400] + np.float32([60, 0]), cracks[0].widths_px[100:400] * 0.7
    cracks += [DrawnCrack(*beside), grow_branch(rng, cracks[2], 250)]
    return paint_crack(fresh_concrete(rng, 2400, 1800), *cracks), cracks


def compare(rng, surface, drawn, folder):
    frame_px = tuple(int(side_px * 0.42) for side_px in surface.shape[::-1])
    homographies = list(plan_passes(rng, surface.shape[::-1], frame_px, OVERLAP, Shake()))
    (folder / "cut").mkdir(parents=True)
    cv2.imwrite(str(folder / "uncut.png"), surface)
    for number, homography in enumerate(homographies):
        frame = photograph(rng, surface, homography, frame_px, Shake())
        (folder / "cut" / f"{number:03}.jpg").write_bytes(encode_jpeg(frame, 92))

    options = "--data", folder / "data", "--json"
    analyse = "--mm-per-px", str(MM_PER_PX), *options
    uncut = json.loads(run("capture", folder / "uncut.png", *analyse)[0])["cracks"]
    records = list(map(json.loads, run("capture", folder / "cut", *analyse)[0].splitlines()))
    surfaces = json.loads(run("survey", "merge", "--survey", "cut", *options)[0])["surfaces"]
    truths = {record["frame"]: homographies[int(Path(record["source"]).stem)] for record in records}
    return score(uncut, records, surfaces, truths, drawn)


def score(uncut, records, surfaces, truths, drawn):
    merged = [crack for surface in surfaces for crack in surface["cracks"]]
    sightings = [crack for record in records for crack in record["cracks"]]
    known = distinct_cracks([{"paths_px": [crack.path_px]} for crack in drawn] if drawn else uncut)
    joined = 0
    for surface in surfaces:
        back = onto_the_picture(surface, truths)
        for crack in surface["cracks"]:
            tree = KDTree(cv2.perspectiveTransform(dense(crack["paths_px"])[None], back)[0])
            joined += (
                sum(
                    np.isfinite(tree.query(points, distance_upper_bound=ON_IT_PX)[0]).sum() > 10
                    for points in known
                )
                > 1
            )
    uncut_mm, merged_mm, by_frame_mm = (
        round(sum(c["length_mm"] for c in of)) for of in (uncut, merged, sightings)
    )
    return {
        "frames": len(records),
        "surfaces": len(surfaces),
        "cracks": {"uncut": len(uncut), "by frame": len(sightings), "merged": len(merged)},
        "doubtful": sum(len(surface["doubtful_cracks"]) for surface in surfaces),
        "length_mm": {"uncut": uncut_mm, "by frame": by_frame_mm, "merged": merged_mm},
        "drawn_mm": drawn and round(MM_PER_PX * sum(crack.length_px for crack in drawn)),
        "length_error": round(merged_mm / uncut_mm - 1, 3) if uncut_mm else None,
        "distinct": len(known),
        "joined": int(joined),
    }


def dense(paths):
    """A point for every 3 px of length."""
    pieces = (
        np.linspace(start, end, max(1, round(np.hypot(*(end - start)) / 3)), endpoint=False)
        for path in map(np.array, paths)
        for start, end in pairwise(path)
    )
    return np.concatenate(list(pieces)).astype(float)


def distinct_cracks(cracks):
    if not cracks:
        return []
    points = [dense(crack["paths_px"]) for crack in cracks]
    owners, groups = np.repeat(range(len(points)), list(map(len, points))), DisjointSet(range(len(points)))
    pairs = KDTree(np.concatenate(points)).query_pairs(DISTINCT_PX, output_type="ndarray")
    for one, other in np.unique(owners[pairs], axis=0).tolist():
        groups.merge(one, other)
    return [np.concatenate([points[index] for index in group]) for group in groups.subsets()]


def onto_the_picture(surface, truths):
    """The homography from a merged surface to the picture that it was cut from."""
    points = np.float64([[[100, 100], [500, 100], [500, 500], [100, 500]]])
    here, there = [], []
    for placement in surface["placements"]:
        here += [cv2.perspectiveTransform(points, np.reshape(placement["homography"], (3, 3)))[0]]
        there += [cv2.perspectiveTransform(points, truths[placement["frame_id"]])[0]]
    return cv2.findHomography(np.concatenate(here), np.concatenate(there))[0]


def large_shots(rng, count):
    """To and fro over a wall, with 70% overlap and about five cracks in each frame."""
    small_px = tuple(side_px // ENLARGEMENT for side_px in FULL_PX)
    columns = round(count**0.5)
    step_px = np.multiply(small_px, 0.3)
    size_px = (step_px * (columns, count / columns + 1) + small_px).astype(int)
    cracks = [
        grow_crack(rng, np.float32(rng.random(2) * size_px), rng.uniform(0, 7), 700, 1.5, roughness=0.07)
        for _ in range(int(2.5 * size_px.prod() / np.prod(small_px)))
    ]
    surface = paint_crack(fresh_concrete(rng, *size_px), *cracks)
    noise = rng.integers(0, 8, (FULL_PX[1] + 512, FULL_PX[0] + 512), np.uint8)
    shrink = np.diag([1 / ENLARGEMENT, 1 / ENLARGEMENT, 1])
    shrink[:2, 2] = (1 / ENLARGEMENT - 1) / 2
    for number in range(count):
        row, column = divmod(number, columns)
        place = columns - 1 - column if row % 2 else column, row
        homography = aim(rng, step_px * place + np.multiply(small_px, 0.6), small_px, Shake())
        grey = cv2.resize(photograph(rng, surface, homography, small_px, Shake()), FULL_PX)
        top, left = rng.integers(512, size=2)
        grey = cv2.add(grey, noise[top : top + FULL_PX[1], left : left + FULL_PX[0]])
        traces = traces_in_view(cracks, homography @ shrink, FULL_PX)
        yield Shot(grey, traces, details={"scale": Scale("given", MM_PER_PX)})


if __name__ == "__main__":
    main()
