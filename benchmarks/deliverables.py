"""Time, memory and size of the exports and the report, on large logs.

    python -m benchmarks.deliverables [--logs DIR] [--all-formats]

The report's log has 2,000 frames of 20 MP and 20,000 cracks, and its 200 close-ups need up to 200 pictures
decoded. The CSV's log has ten times as many. `--logs` keeps both for the next run.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import click

from benchmarks.timing import timed

SMALL, LARGE = 2_000, 20_000


def measure(name: str, target: str, out: Path, *arguments: object) -> None:
    cost = timed("edge-survey", *arguments, "--out", out)
    click.echo(f"{name:<26}{cost}{out.stat().st_size / 1e6:7.1f} MB file   {target}")


def log_of(folder: Path, frame_count: int) -> Path:
    """Built in a process of its own: a child's peak memory starts from its parent's."""
    data = folder / str(frame_count)
    if not data.exists():
        build = f"from benchmarks.big_log import *; build_log(Path({str(data)!r}), {frame_count})"
        subprocess.run([sys.executable, "-c", build], check=True)
    return data


@click.command(help=__doc__)
@click.option("--logs", type=click.Path(file_okay=False, path_type=Path))
@click.option("--all-formats", is_flag=True, help="Also the other formats, on the smaller log.")
def main(logs: Path | None, all_formats: bool) -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        small, large = (log_of(logs or scratch, count) for count in (SMALL, LARGE))
        out = scratch / "out.html"
        measure(
            "csv, 200,000 cracks", "target: 5 s, 500 MB", out, "export", "--data", large, "--format", "csv"
        )
        measure("report, 2,000 frames", "target: 30 s, 25 MB file", out, "report", "--data", small)
        for kind in ("frames-csv", "xlsx", "geojson", "dxf", "coco") if all_formats else ():
            measure(f"{kind}, 2,000 frames", "", out, "export", "--data", small, "--format", kind)


if __name__ == "__main__":
    main()
