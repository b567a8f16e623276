"""Runs a model over labelled pictures, exactly as `edge-capture` would, and counts how it did."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from calibration.datasets import Example
from calibration.scores import TRUE_SHARE, Counts, count, near_label
from edge.config import Config
from edge.errors import InputError
from edge.mqtt.alerts import AlertRules
from edge.pictures import read_frame
from edge.records.crack import Crack
from edge.vision.inspector import Inspector


@dataclass
class Evaluation:
    counts: dict[Path, Counts] = field(default_factory=lambda: defaultdict(Counter))  # by labelled folder
    calls: list[tuple[float, bool]] = field(default_factory=list)  # each crack's confidence and truth
    errors: list[InputError] = field(default_factory=list)


def evaluate(examples: Iterable[Example], model_dir: Path | None) -> Evaluation:
    defaults, evaluation = Config(), Evaluation()
    inspector, severity = Inspector(model_dir, defaults.gate), defaults.severity.chosen
    rules = AlertRules(defaults.alerts, severity)
    for example in examples:
        try:
            frame = read_frame(example.path)
            label = example.mask(frame.grey.shape)
        except InputError as error:
            evaluation.errors.append(error)
            continue
        findings = inspector.inspect(frame)
        alerted = any(rules.passes(crack.as_record(severity)) for crack in findings.cracks)
        evaluation.counts[example.folder] += count(findings, label, example.mask_path is not None, alerted)
        if label is not None and example.mask_path:  # without masks, only the false cracks would be known
            near = near_label(label)
            evaluation.calls += [(crack.confidence, _lies_on(crack, near)) for crack in findings.cracks]
    return evaluation


def _lies_on(crack: Crack, near: np.ndarray) -> bool:
    points = np.concatenate(crack.paths_px).round().astype(int)
    x, y = np.clip(points, 0, np.array(near.shape[::-1]) - 1).T
    return bool(near[y, x].mean() > TRUE_SHARE)
