"""The default detector: the network proposes cracks, and an XGBoost head decides each.

Where the head is in doubt, it hears the verifier first, once or twice.
"""

from concurrent.futures import Executor

import numpy as np

from edge.records.arrays import Grey, Mask
from edge.vision.candidates import find_candidates
from edge.vision.detection import Detection
from edge.vision.edges import pixels_inside
from edge.vision.head import HEAD_FILE, Head
from edge.vision.model_folder import Model
from edge.vision.network import Network
from edge.vision.response import NEAR_CODE
from edge.vision.traits import describe
from edge.vision.verifier import LOOKS, Verifier


class NetworkDetector:
    def __init__(self, model: Model, provider: str) -> None:
        self._network = Network(model.files, provider)
        self._verifier = Verifier(model.files, provider)
        self._head = Head(model.files[HEAD_FILE])
        self._threshold = model.manifest.threshold

    def detect(self, grey: Grey, pool: Executor, ignored: Mask | None) -> Detection:
        found = find_candidates(self._network.respond(grey, pool, ignored), grey.shape)
        descriptions = describe(found)
        confidences = self._head.confidences(descriptions)
        doubtful = np.ones(len(confidences), bool)
        for look in LOOKS:
            doubtful &= (confidences > look.doubtful[0]) & (confidences < look.doubtful[1])
            opinions = self._verifier.opinions(grey, found, doubtful, look, pool)
            descriptions[np.ix_(doubtful, np.array(look.columns))] = opinions
            confidences[doubtful] = self._head.confidences(descriptions[doubtful])
        accepted = confidences >= self._threshold
        kept = accepted[found.owners]
        rows, columns, codes = (
            each.compress(kept, axis=0) for each in (found.cells.rows, found.cells.columns, found.cells.codes)
        )
        near, owners = codes > NEAR_CODE, (np.cumsum(accepted) - 1)[found.owners[kept]]
        sure = pixels_inside(rows, columns, codes, found.grid_shape)
        return Detection(rows, columns, near, sure, owners, confidences[accepted], grey.shape)
