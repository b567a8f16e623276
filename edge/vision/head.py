"""The XGBoost head: the chance that each candidate is a crack."""

import numpy as np
import xgboost

from edge.records.arrays import Floats

HEAD_FILE = "head.ubj"


class Head:
    def __init__(self, saved: bytes) -> None:
        self._trees = xgboost.Booster({"nthread": 1}, model_file=bytearray(saved))

    def confidences(self, descriptions: Floats) -> Floats:
        return np.asarray(self._trees.inplace_predict(descriptions) if len(descriptions) else [], np.float32)
