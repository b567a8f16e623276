"""How well edge-capture measures drawn cracks of known width and length on real concrete.

    python benchmarks/widths.py CLEAN_PHOTO... [--cases 300] [--known-paths | --finest]

The drawing shares no code with edge.synthetic, from which the detector learnt.
"""

import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import click
import cv2
import numpy as np
from scipy.spatial import cKDTree

from edge.pictures import read_frame
from edge.records.crack import Trace
from edge.vision.width import measure_cracks

SIDE_PX = 560
BANDS_PX = ((1, 2), (2, 4), (4, 6), (6, 10), (10, 20))


@dataclass(frozen=True)
class Case:
    jpeg: bytes
    path_px: np.ndarray
    width_px: float
    darkness: float
    blur_px: float

    @property
    def length_px(self) -> float:
        return float(np.hypot(*np.diff(self.path_px, axis=0).T).sum())


def draw_case(
    rng: np.random.Generator,
    surface: np.ndarray,
    width_px: float,
    darkness: float,
    blur_px: float,
    blur_all: bool,
) -> Case:
    """Some cracks end inside the picture and some cross it."""
    padded = np.pad(surface, [(0, max(SIDE_PX - side, 0)) for side in surface.shape], mode="reflect")
    top, left = (rng.integers(side - SIDE_PX + 1) for side in padded.shape)
    surface = padded[top : top + SIDE_PX, left : left + SIDE_PX].astype(np.float32)

    count = int(2 * (rng.uniform(280, 460) if rng.random() < 0.7 else 1000))
    wander = np.interp(np.arange(count), np.linspace(0, count, count // 50), rng.normal(0, 0.3, count // 50))
    headings = rng.uniform(0, np.pi) + wander
    path = np.cumsum(np.column_stack([np.cos(headings), np.sin(headings)]) / 2, axis=0)
    path += SIDE_PX / 2 - path[count // 2]

    pixels = np.indices(surface.shape)[::-1].reshape(2, -1).T
    away_px, _ = cKDTree(path).query(pixels, distance_upper_bound=width_px / 2 + 1)
    covered = (
        (width_px / 2 - away_px + 0.5).clip(0, min(width_px, 1)).reshape(surface.shape).astype(np.float32)
    )
    if blur_all:
        picture = cv2.GaussianBlur(surface * (1 - darkness * covered), (0, 0), blur_px)
    else:
        picture = surface * (1 - darkness * cv2.GaussianBlur(covered, (0, 0), blur_px))
    grey = (picture + rng.normal(0, 1.5, picture.shape)).round().clip(0, 255).astype(np.uint8)
    jpeg = cv2.imencode(".jpg", grey, [cv2.IMWRITE_JPEG_QUALITY, 93])[1].tobytes()
    return Case(jpeg, path[((path >= 0) & (path <= SIDE_PX - 1)).all(axis=1)], width_px, darkness, blur_px)


def draw_cases(photographs: list[Path], count: int, seed: int, hairlines: bool = False) -> list[Case]:
    rng, surfaces = np.random.default_rng(seed), [read_frame(path).grey for path in photographs]
    cases = []
    for number in range(count):
        if hairlines:
            look = rng.uniform(0.3, 4), 0.8, rng.uniform(0.7, 2.5), True
        else:
            width_px = rng.uniform(*BANDS_PX[number % len(BANDS_PX)])
            look = width_px, rng.uniform(0.4, 0.9), rng.uniform(0.7, 1.5), rng.random() < 0.5
        cases.append(draw_case(rng, surfaces[rng.integers(len(surfaces))], *look))
    return cases


def from_known_path(case: Case) -> list[dict]:
    """Leaves the detector out: the trace is the true path on a grid of 2 px, as a skeleton would be."""
    points = (case.path_px[::4] // 2 * 2).astype(np.float32)
    trace = Trace((points,), (np.full(len(points), max(case.width_px + 1, 3), np.float32),), 1.0)
    grey = cv2.imdecode(np.frombuffer(case.jpeg, np.uint8), cv2.IMREAD_GRAYSCALE)
    return [crack.as_record() for crack in measure_cracks(grey, [trace], None)]


def through_command(cases: list[Case]) -> list[dict]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "drawn")
        folder.mkdir()
        for number, case in enumerate(cases):
            (folder / f"{number}.jpg").write_bytes(case.jpeg)
        command = [
            Path(sys.executable).with_name("edge-capture"),
            folder,
            "--json",
            "--data",
            f"{scratch}/data",
        ]
        lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    return sorted(map(json.loads, lines), key=lambda record: int(Path(record["source"]).stem))


def longest_on_path(case: Case, cracks: list[dict]) -> dict | None:
    """One crack should be one entry, so fragments are not added up."""
    tree = cKDTree(case.path_px)
    near = [
        c for c in cracks if np.median(tree.query(np.concatenate(c["paths_px"]))[0]) < case.width_px / 2 + 3
    ]
    return max(near, key=lambda crack: crack["length_px"], default=None)


def table_row(label: str, pairs: list[tuple[Case, dict | None]]) -> str:
    """The shares within tolerance count a missed crack as a failure."""
    found = [(case, crack) for case, crack in pairs if crack]
    truths = np.array([case.width_px for case, _ in found])
    errors = np.array([crack["width_px"] for _, crack in found]) - truths
    stated = np.array([crack["width_uncertainty_px"] for _, crack in found])
    stretches = np.array([crack["length_px"] / case.length_px - 1 for case, crack in found])
    passes = (
        len(found),
        (abs(errors) <= np.where(truths < 4, 1, truths / 10)).sum(),
        (abs(stretches) <= 0.05).sum(),
    )
    shares = " | ".join(f"{count / len(pairs):.0%}" for count in passes)
    return (
        f"| {label} | {len(pairs)} | {shares} | {(abs(errors) <= stated).mean():.0%} | "
        f"{errors.mean():+.2f} | {abs(errors).mean():.2f} | {np.median(stated):.2f} | "
        f"{np.median(stretches):+.1%} |"
    )


def print_table(pairs: list[tuple[Case, dict | None]]) -> None:
    print(
        "| Width, px | Cases | Found | Width in tolerance | Length within 5% | Uncertainty covers "
        "| Bias, px | Mean error, px | Stated ±, px | Length bias |\n" + "| --- " * 10 + "|"
    )
    for low, high in BANDS_PX:
        print(table_row(f"{low}–{high}", [pair for pair in pairs if low <= pair[0].width_px < high]))
    print(table_row("all", pairs))


def print_finest(cases: list[Case], records: list[dict]) -> None:
    """Whether a crack as wide as a frame's `finest_crack_px` really gets found."""
    stated = [
        (c, r) for c, r in zip(cases, records, strict=True) if r["finest_crack_px"] and r["coverage"] > 0.5
    ]
    ratios = np.array([case.width_px / record["finest_crack_px"] for case, record in stated])
    found = np.array([longest_on_path(case, record["cracks"]) is not None for case, record in stated])
    print("| Width over the stated finest | Cases | Found |\n| --- | --- | --- |")
    for low, high in ((0, 0.5), (0.5, 1), (1, 1.5), (1.5, 4)):
        band = found[(low <= ratios) & (ratios < high)]
        print(f"| {low}–{high} | {len(band)} | {band.sum() / max(len(band), 1):.0%} |")


@click.command(help=__doc__)
@click.argument("photographs", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--cases", "count", default=300, type=click.IntRange(min=len(BANDS_PX)))
@click.option("--seed", default=1)
@click.option("--known-paths", is_flag=True, help="Measure along the true paths, without the detector.")
@click.option("--finest", is_flag=True, help="Check the finest crack that each frame states, on hairlines.")
def main(photographs: list[Path], count: int, seed: int, known_paths: bool, finest: bool) -> None:
    cases = draw_cases(photographs, count, seed, hairlines=finest)
    if finest:
        print_finest(cases, through_command(cases))
        return
    results = (
        [from_known_path(case) for case in cases]
        if known_paths
        else [r["cracks"] for r in through_command(cases)]
    )
    print_table([(case, longest_on_path(case, cracks)) for case, cracks in zip(cases, results, strict=True)])


if __name__ == "__main__":
    main()
