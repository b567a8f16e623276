"""COCO instances: every picture, and a mask for each sighting of a crack in it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edge.records.result import Record, cracks_json, to_json
from edge.survey.exports.job import Job
from edge.survey.exports.lines import ribbon, simplified
from edge.survey.geometry import CrackRecord, sightings_of

MIN_MASK_WIDTH_PX = 2.0  # a narrower polygon falls apart into dots when it is filled
TOLERANCE_PX = 0.3

_HEAD = {
    "info": {"description": "Cracks in concrete, from edge-capture"},
    "licenses": [],
    "categories": [{"id": 1, "name": "crack", "supercategory": "defect"}],
}
_ATTRIBUTES = ("confidence", "severity", "max_width_mm", "length_mm", "note")


def write_coco(job: Job, file: Path) -> None:
    images: list[dict[str, Any]] = []
    with file.open("w", encoding="utf-8") as stream:
        stream.write(f'{to_json(_HEAD)[:-1]},"annotations":[')
        for number, annotation in enumerate(_annotations(job, images), 1):
            stream.write(f"{',' if number > 1 else ''}\n{cracks_json({'id': number} | annotation)}")
        stream.write(f'\n],"images":{to_json(images)}}}\n')


def _annotations(job: Job, images: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """Fills `images` on the way, so that the log is read only once."""
    without_picture = 0
    for survey in job.surveys:
        # Of every element: a merged crack may run on into the pictures of the next.
        numbers = {
            sighting_id: finding.number
            for finding in job.of_every_element().cracks(survey)
            for _, sighting_id in sightings_of(job.db, finding)
        }
        for frame in job.frames(survey, with_cracks=True):
            if not frame["picture"]:
                without_picture += 1
                continue
            images.append(_image(frame, len(images) + 1))
            for crack in frame["cracks"]:
                if crack["id"] in numbers and crack["review"] != "rejected":
                    yield _annotation(crack, numbers[crack["id"]], images[-1])
    if without_picture:
        job.remarks.append(f"Frames left out because the log holds no picture of them: {without_picture}.")


def _image(frame: Record, image_id: int) -> dict[str, Any]:
    return {
        "id": image_id,
        "file_name": frame["picture"],
        "width": frame["picture_width_px"],
        "height": frame["picture_height_px"],
        **{key: frame[key] for key in ("survey", "source", "frame", "verdict", "coverage", "simulated")},
    }


def _annotation(crack: CrackRecord, number: str, image: dict[str, Any]) -> dict[str, Any]:
    outlines = (
        simplified(ribbon(path, widths, MIN_MASK_WIDTH_PX), TOLERANCE_PX)
        for path, widths in zip(crack["paths_px"], crack["widths_px"], strict=True)
    )
    # COCO counts from a pixel's corner, and the record from its centre.
    polygons = [np.clip(outline + 0.5, 0, (image["width"], image["height"])).round(1) for outline in outlines]
    corners = np.concatenate(polygons)
    low, high = corners.min(axis=0), corners.max(axis=0)
    facts = {key: crack[key] for key in _ATTRIBUTES if crack[key] not in (None, "")}
    return {
        "image_id": image["id"],
        "category_id": 1,
        "iscrowd": 0,
        "segmentation": [polygon.ravel().tolist() for polygon in polygons],
        "area": round(sum(map(_area, polygons)), 1),
        "bbox": np.concatenate([low, high - low]).round(1).tolist(),
        "attributes": {"number": number, "review": crack["review"] or "unreviewed", **facts},
    }


def _area(polygon: NDArray[np.float64]) -> float:
    x, y = (polygon - polygon[0]).T
    return float(abs(x[:-1] @ y[1:] - y[:-1] @ x[1:]) / 2)
