"""Times the commands that have no benchmark of their own, on a small input and one many times as large.

python -m benchmarks.commands ../shared/data
"""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import cv2

from benchmarks.big_log import SURVEY
from benchmarks.deliverables import log_of
from benchmarks.timing import timed
from tests.boards import photograph_boards

FEW, MANY = 10, 100  # frames of 20 MP in a log


def run(label: str, program: str, *arguments: object) -> None:
    click.echo(f"{program} {arguments[0]:<10} {label:<22}{timed(program, *arguments)}")


def time_calibrate(data: Path) -> None:
    run("", "edge-calibrate", "marker")
    run("with its plot", "edge-calibrate", "focus", "--plot", "focus.png")
    header, rows = (data / "width-profiles.csv").read_text().split("\n", 1)
    for copies in (1, 10):
        Path("profiles.csv").write_text(f"{header}\n{rows * copies}")
        run(f"{442 * copies} profiles", "edge-calibrate", "widths", "profiles.csv")
    boards = photograph_boards(Path(), 0.5)
    run("9 pictures of 0.6 MP", "edge-calibrate", "lens", boards)
    for path in list(boards.iterdir()):
        cv2.imwrite(str(path.with_suffix(".jpg")), cv2.resize(cv2.imread(str(path)), (5472, 3648)))
        path.unlink()
    run("9 pictures of 20 MP", "edge-calibrate", "lens", boards)
    run("a tile", "edge-calibrate", "explain", min((data / "eval/metu/crack").iterdir()))
    run("13 MP", "edge-calibrate", "explain", data / "eval/large/krakn_wall.jpg")


def time_survey(logs: dict[int, Path]) -> None:
    run("", "edge-survey", "schemas", "schemas")
    for count, log in logs.items():
        label = f"{count} frames"
        run(label, "edge-survey", "pull", "--data", log, f"copy-{count}")
        if count == FEW:  # this is a batch, which sizes.py times at length
            run(label, "edge-survey", "reanalyse", "--data", log, "--survey", SURVEY)
        run(label, "edge-survey", "prune", "--data", log, "--survey", SURVEY, "--yes")


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, resolve_path=True, path_type=Path))
def main(data: Path) -> None:
    with TemporaryDirectory() as scratch:
        logs = {count: log_of(Path(scratch), count) for count in (FEW, MANY)}
        os.chdir(scratch)
        time_calibrate(data)
        time_survey(logs)


if __name__ == "__main__":
    main()
