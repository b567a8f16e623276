"""The default detector: the network proposes cracks, and an XGBoost head decides each."""

from concurrent.futures import Executor

import numpy as np

from edge.records.arrays import Grey, Mask
from edge.vision.candidates import find_candidates
from edge.vision.detection import Detection
from edge.vision.head import HEAD_FILE, Head
from edge.vision.model_folder import Model
from edge.vision.network import Network
from edge.vision.response import NEAR_CODE, SURE_CODE
from edge.vision.traits import describe


class NetworkDetector:
    def __init__(self, model: Model, provider: str) -> None:
        self._network = Network(model.files, provider)
        self._head = Head(model.files[HEAD_FILE])
        self._threshold = model.manifest.threshold

    def detect(self, grey: Grey, pool: Executor, ignored: Mask | None) -> Detection:
        found = find_candidates(self._network.respond(grey, pool, ignored), grey.shape)
        confidences = self._head.confidences(describe(found))
        accepted = confidences >= self._threshold
        codes = found.cells.codes
        chosen = (codes > NEAR_CODE) & accepted[found.owners, None]
        x_px, y_px, cells = found.cells.pixels(chosen)
        owners = (np.cumsum(accepted) - 1)[found.owners][cells]
        return Detection(x_px, y_px, owners, codes[chosen] > SURE_CODE, confidences[accepted], grey.shape)
