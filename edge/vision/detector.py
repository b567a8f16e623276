"""The default detector: the network proposes cracks, and an XGBoost head decides each."""

from concurrent.futures import Executor

import numpy as np
import xgboost

from edge.records.arrays import Floats, Grey, Mask
from edge.vision.candidates import SURE_LOGIT, Candidates, find_candidates
from edge.vision.detection import Detection
from edge.vision.model_folder import Model
from edge.vision.network import Network


class NetworkDetector:
    def __init__(self, model: Model) -> None:
        self._network = Network(model.network)
        self._head = xgboost.Booster({"nthread": 1}, model_file=bytearray(model.head))
        self._threshold = model.manifest.threshold

    def propose(self, grey: Grey, pool: Executor, ignored: Mask | None = None) -> Candidates:
        return find_candidates(self._network.respond(grey, pool), ignored)

    def confidences(self, descriptions: Floats) -> Floats:
        return np.asarray(self._head.inplace_predict(descriptions) if len(descriptions) else [], np.float32)

    def detect(self, grey: Grey, pool: Executor, ignored: Mask | None) -> Detection:
        found = self.propose(grey, pool, ignored)
        confidences = self.confidences(found.descriptions)
        accepted = confidences >= self._threshold
        kept = accepted[found.owners]
        owners = (np.cumsum(accepted) - 1)[found.owners[kept]]
        sure = found.logits[kept] > SURE_LOGIT
        return Detection(found.x_px[kept], found.y_px[kept], owners, sure, confidences[accepted], grey.shape)
