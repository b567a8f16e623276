"""A second opinion on a candidate, from a larger network that sees it among its surroundings."""

from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.records.arrays import Floats, Grey, Indices
from edge.vision.candidates import Candidates
from edge.vision.contrast import CELL_PX, PLOT_PX, local_contrast, mirrored_to
from edge.vision.response import LOGIT_STEP, LOGIT_ZERO, Response
from edge.vision.runtime import CPU, open_session
from edge.vision.traits import IMPRESSIONS, TRAITS

VERIFIER_FILE = "verifier.onnx"
VIEW_PX = 192


@dataclass(frozen=True)
class Look:
    reduction: int
    columns: tuple[int, ...]  # of the candidates' descriptions: for its opinion, then for any impressions
    doubtful: tuple[float, float]  # at other confidences it would hardly ever change the decision


# From afar a joint runs on and a stem has leaves; up close a scratch is too smooth.
LOOKS = (
    Look(2, (list(TRAITS).index("far_opinion"), *range(-IMPRESSIONS, 0)), (0.15, 0.9)),
    Look(1, (list(TRAITS).index("near_opinion"),), (0.3, 0.7)),
)


class Verifier:
    def __init__(self, model_files: dict[str, bytes], provider: str = CPU) -> None:
        self._session = open_session(model_files[VERIFIER_FILE], provider)

    def opinions(
        self, grey: Grey, found: Candidates, asked: NDArray[np.bool_], look: Look, pool: Executor
    ) -> Floats:
        """The look's columns for each candidate that is asked about: means along its middle stretch."""
        cells = np.flatnonzero(asked[found.owners])
        cells = cells[np.argsort(found.owners[cells], kind="stable")]
        stops = np.cumsum(np.bincount(found.owners)[asked])
        rows = pool.map(partial(self._opinion, grey, found.cells, look), np.split(cells, stops)[:-1])
        return np.reshape(list(rows), (-1, 1 + IMPRESSIONS))[:, : len(look.columns)]

    def _opinion(self, grey: Grey, response: Response, look: Look, cells: Indices) -> Floats:
        places_px = CELL_PX * np.column_stack([response.rows[cells], response.columns[cells]])
        middle_px = places_px[np.square(places_px - places_px.mean(axis=0)).sum(axis=1).argmin()]
        # Close up, a wide gap fills the view, and nothing tells a recess from a crack.
        reduction = look.reduction * (2 if response.wide[cells].mean() > 0.5 else 1)
        side_px = reduction * VIEW_PX
        top, left = corner = np.maximum(np.minimum(middle_px + side_px // 2, grey.shape) - side_px, 0)
        around = mirrored_to(reduction, grey[top : top + side_px, left : left + side_px])
        seen = cv2.resize(around, None, fx=1 / reduction, fy=1 / reduction, interpolation=cv2.INTER_AREA)
        view = to_view(mirrored_to(PLOT_PX, local_contrast(np.asarray(seen))))
        (codes,), (impressions,) = self._session.run(None, {"view": view[None]})
        plots = (places_px - corner) // (reduction * PLOT_PX)
        rows, columns = plots[((plots >= 0) & (plots < codes.shape[:2])).all(axis=1)].T
        logit = (codes[rows, columns].mean() - LOGIT_ZERO) * LOGIT_STEP
        return np.append(logit, impressions[rows, columns].mean(axis=0)).astype(np.float32)


def to_view(contrast: Grey) -> Grey:
    """Rows × columns × the four pixels of each 2×2 block."""
    return np.dstack([contrast[row::2, column::2] for row in (0, 1) for column in (0, 1)])
