"""A surface's scale, carried over from those of its frames that have one."""

import math
from dataclasses import dataclass

import numpy as np

from edge.records.scale import Scale
from edge.survey.merge.layout import Layout
from edge.survey.merge.views import View
from edge.survey.merge.warp import Warp

_CARRYING_DOUBT = 0.05  # of a scale, once it is carried to another frame
_MEASURED_ON_THE_SURFACE = ("clicked", "marker")


@dataclass(frozen=True)
class SurfaceScale:
    mm_per_px: float
    source: str
    doubt: float  # a share, at 95%


def surface_scale(layout: Layout) -> SurfaceScale | None:
    """The median of the best kind of scale there is."""
    pairs = zip(layout.views, layout.warps, strict=True)
    claims = [_claim(view.scale, view, warp) for view, warp in pairs if view.scale]
    if not claims:
        return None
    for source in _MEASURED_ON_THE_SURFACE:
        claims = [claim for claim in claims if claim.source == source] or claims
    least_doubt = min(claim.doubt for claim in claims)
    best = [claim for claim in claims if claim.doubt <= 2 * least_doubt + 0.01]
    middle = sorted(best, key=lambda claim: claim.mm_per_px)[len(best) // 2]
    mm_per_px = float(f"{np.median([claim.mm_per_px for claim in best]):.6g}")
    return SurfaceScale(mm_per_px, middle.source, math.hypot(middle.doubt, _CARRYING_DOUBT))


def _claim(scale: Scale, view: View, warp: Warp) -> SurfaceScale:
    anchor_px = np.array([scale.anchor_px or view.size_px / 2])
    pixel_px = float(warp.stretch(view.to_units(anchor_px))[0]) / view.unit_px
    doubt = float(scale.uncertainty_at(anchor_px)[0])
    return SurfaceScale(scale.mm_per_px_at(anchor_px) / pixel_px, scale.source, doubt)
