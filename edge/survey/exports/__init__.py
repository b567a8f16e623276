"""A survey's cracks and frames, in the formats that other programs read."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from edge.survey.exports.geojson import write_geojson
from edge.survey.exports.job import Job
from edge.survey.exports.spreadsheets import write_csv, write_xlsx
from edge.survey.exports.tables import CRACKS, FRAMES


# These two are imported late, so that a spreadsheet need not wait for OpenCV and ezdxf.
def _write_dxf(job: Job, file: Path) -> None:
    from edge.survey.exports.dxf import write_dxf

    write_dxf(job, file)


def _write_coco(job: Job, file: Path) -> None:
    from edge.survey.exports.coco import write_coco

    write_coco(job, file)


WRITERS: dict[str, Callable[[Job, Path], None]] = {
    "csv": partial(write_csv, CRACKS),
    "frames-csv": partial(write_csv, FRAMES),
    "xlsx": write_xlsx,
    "geojson": partial(write_geojson, CRACKS),
    "frames-geojson": partial(write_geojson, FRAMES),
    "dxf": _write_dxf,
    "coco": _write_coco,
}
