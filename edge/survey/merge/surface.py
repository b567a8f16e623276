"""A surface, as the log stores it, but for the ids and numbers."""

from collections.abc import Iterator
from typing import Any

import cv2

from edge.records.severity import SeverityTable
from edge.store.merges import Row
from edge.store.reviews import REJECTED
from edge.survey.merge.coverage import coverage
from edge.survey.merge.fusion import fuse
from edge.survey.merge.layout import Layout
from edge.survey.merge.samples import Sighting, sample
from edge.survey.merge.scale import SurfaceScale, surface_scale
from edge.survey.merge.sizes import measure
from edge.survey.merge.views import View, unpacked
from edge.survey.merge.warp import Warp


def describe(layout: Layout, table: SeverityTable) -> Row:
    scale = surface_scale(layout)
    area_px, judged_px, holes = coverage(layout)
    width_px, height_px = layout.extent_px.astype(int).tolist()

    def square_metres(square_px: float) -> float | None:
        return round(square_px * scale.mm_per_px**2 / 1e6, 4) if scale else None

    return {
        "frame_count": len(layout.views),
        "width_px": width_px,
        "height_px": height_px,
        "mm_per_px": scale and scale.mm_per_px,
        "scale_source": scale and scale.source,
        "area_m2": square_metres(area_px),
        "judged_area_m2": square_metres(judged_px),
        "coverage": int(judged_px / max(area_px, 1) * 10_000) / 10_000,
        "misfit_px": round(layout.misfit_px, 2) if len(layout.views) > 1 else None,
        "holes": [hole | {"area_m2": square_metres(hole["area_px"])} for hole in holes],
        "placements": list(map(_placement, layout.views, layout.warps)),
        "cracks": list(_merged(layout, scale, table) if len(layout.views) > 1 else _as_found(layout)),
    }


def _placement(view: View, warp: Warp) -> Row:
    points = view.spread(5)
    return {
        "frame_id": view.record["frame"],
        "homography": cv2.findHomography(view.to_px(points), warp(points))[0].ravel().tolist(),
        "outline_px": warp(view.outline()).round(1).tolist(),
    }


def _as_found(layout: Layout) -> Iterator[Row]:
    for crack in layout.views[0].record["cracks"]:
        record = {key: value for key, value in unpacked(crack).items() if key not in ("review", "note")}
        seen = Sighting(0, crack)
        yield record | _origins(layout, [seen], seen) | {"agreement": None, "doubtful": False}


def _merged(layout: Layout, scale: SurfaceScale | None, table: SeverityTable) -> Iterator[Row]:
    """What a person rejected adds nothing to a standing crack. It stays listed, so it can be restored."""
    every = [
        Sighting(index, crack) for index, view in enumerate(layout.views) for crack in view.record["cracks"]
    ]
    for rejected in (False, True):
        if sightings := [seen for seen in every if (seen.crack["review"] == REJECTED) == rejected]:
            samples = sample(layout, sightings)
            for fused in fuse(layout, samples, sightings):
                record, best = measure(fused, samples, sightings, scale, table)
                origins = _origins(layout, [sightings[number] for number in fused.sightings], sightings[best])
                yield record | origins | {"agreement": round(fused.agreement, 2), "doubtful": fused.doubtful}


def _origins(layout: Layout, sightings: list[Sighting], best: Sighting) -> dict[str, Any]:
    def named(seen: Sighting) -> dict[str, str]:
        return {"frame_id": layout.views[seen.frame].record["frame"], "sighting_id": seen.crack["id"]}

    names = list(map(named, sightings))
    return named(best) | {
        "frames": list(dict.fromkeys(name["frame_id"] for name in names)),
        "sightings": names,
        "sighting_count": len(names),
        "rejected": best.crack["review"] == REJECTED,
    }
