"""The record of a merged crack: the keys of a frame's crack, measured on the surface."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from edge.records.arrays import Floats, Indices
from edge.records.crack import Crack, rescaled
from edge.records.severity import SeverityTable
from edge.survey.merge.fusion import Fused
from edge.survey.merge.samples import Samples, Sighting
from edge.survey.merge.scale import SurfaceScale
from edge.vision.tracing import chains_of
from edge.vision.width.shape import corners, describe_directions
from edge.vision.width.stations import Stations

BEST_VIEWS = 3
_AS_GOOD = 1.5  # times the blur of the sharpest view


def measure(
    fused: Fused,
    samples: Samples,
    sightings: Sequence[Sighting],
    scale: SurfaceScale | None,
    table: SeverityTable,
) -> tuple[dict[str, Any], int]:
    """The crack's record, and the sighting that best shows its widest part."""
    nodes, chosen = _best_views(fused, samples)
    points, widths_px = samples.points[nodes], samples.width_px[chosen]
    links = np.searchsorted(nodes, fused.links)
    steps_px = np.hypot(*(points[links[0]] - points[links[1]]).T) * samples.winding[nodes[links[0]]]
    by_width = np.argsort(widths_px)
    typical, widest = by_width[len(nodes) // 2], by_width[-1]
    typical_view = sightings[samples.sighting[chosen[typical]]].crack
    crack = Crack(
        **_shape(links, points, widths_px, samples.spacing_px),
        confidence=_confidence([sightings[number] for number in fused.sightings], fused.agreement),
        length_px=round(float(steps_px.sum()), 1),
        width_px=round(float(widths_px[typical]), 2),
        max_width_px=round(float(widths_px[widest]), 2),
        max_width_at_px=points[widest].round(1).tolist(),
        width_uncertainty_px=round(
            typical_view["width_uncertainty_px"] * samples.pixel_px[chosen[typical]], 2
        ),
        light_filled=typical_view["light_filled"],
        mm=None,
    )
    record = crack.as_record()
    if scale:
        record |= _in_millimetres(record, float(samples.pixel_px[chosen[widest]]), scale, table)
    own = np.flatnonzero(np.isin(samples.sighting[fused.samples], fused.sightings))
    views = fused.samples[own] if len(own) else np.searchsorted(samples.sighting, fused.sightings)
    away_px = np.hypot(*(samples.points[views] - points[widest]).T)
    best = views[np.lexsort([samples.blur_px[views], away_px // (4 * samples.spacing_px)])[0]]
    return record, int(samples.sighting[best])


def _confidence(sightings: list[Sighting], agreement: float) -> float:
    """The best sighting's, lowered once fewer than half the views agree, unless a person has looked."""
    best: float = max(seen.crack["confidence"] for seen in sightings)
    return best if any(seen.crack["review"] for seen in sightings) else round(best * min(1, 2 * agreement), 3)


def _best_views(fused: Fused, samples: Samples) -> tuple[Indices, Indices]:
    """Each node, and of its sharpest few views the one with the middle width."""
    order = np.lexsort([samples.blur_px[fused.samples], fused.nodes])
    views, blurs_px = fused.samples[order], samples.blur_px[fused.samples[order]]
    nodes, starts, owner = np.unique(fused.nodes[order], return_index=True, return_inverse=True)
    good = (np.arange(len(views)) - starts[owner] < BEST_VIEWS) & (
        blurs_px < _AS_GOOD * blurs_px[starts][owner]
    )
    counts = np.bincount(owner[good])
    good &= (counts[owner] != 2) | (np.arange(len(views)) == starts[owner])  # two have no middle
    views, owner = views[good], owner[good]
    counts = np.bincount(owner)
    return nodes, views[np.lexsort([samples.width_px[views], owner])][
        np.cumsum(counts) - counts + counts // 2
    ]


def _shape(links: Indices, points: Floats, widths_px: Floats, spacing_px: float) -> dict[str, Any]:
    chains = chains_of(links, len(points))
    stations = Stations(chains.sizes, np.zeros(len(chains.sizes), np.intp), spacing_px)
    along = points[chains.nodes].astype(np.float32)
    orientations_deg, patterns = describe_directions(stations, along)
    kept = corners(stations, along)
    paths = np.split(chains.nodes[kept], np.cumsum(np.bincount(stations.path[kept]))[:-1])
    return {
        "paths_px": [points[path].round(1).tolist() for path in paths],
        "widths_px": [widths_px[path].round(2).tolist() for path in paths],
        "orientation_deg": float(orientations_deg[0]),
        "pattern": patterns[0],
    }


def _in_millimetres(
    record: dict[str, Any], pixel_px: float, scale: SurfaceScale, table: SeverityTable
) -> dict[str, Any]:
    """Whether a width is resolved depends on the pixels of the frame that saw it, not on the surface's."""
    sizes = ("length_px", "width_px", "max_width_px", "width_uncertainty_px")
    as_seen = record | {key: record[key] / pixel_px for key in sizes}
    return rescaled(as_seen, scale.mm_per_px * pixel_px, scale.doubt, table) | {
        key: record[key] for key in sizes
    }
