"""Times the stages of a frame one after the other, where the product overlaps them."""

import statistics
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from edge.config import Config
from edge.pictures import read_frame
from edge.pipeline import Pipeline
from edge.records.findings import Findings
from edge.records.frame import Frame
from edge.vision.inspector import Inspector
from edge.vision.width import measure_cracks


@dataclass(frozen=True)
class Cost:
    elapsed_ms: float
    processor_ms: float  # summed over the cores


@dataclass(frozen=True)
class _AlreadyInspected:
    model_id: str
    findings: Findings

    def inspect(self, frame: Frame) -> Findings:
        return self.findings


def time_stages(photographs: Sequence[Path], config: Config) -> dict[str, Cost]:
    """The median cost of each stage."""
    seconds: dict[str, list[tuple[float, float]]] = defaultdict(list)

    @contextmanager
    def stage(name: str) -> Iterator[None]:
        start_s, processor_start_s = time.perf_counter(), time.process_time()
        yield
        seconds[name].append((time.perf_counter() - start_s, time.process_time() - processor_start_s))

    inspector = Inspector(config.model, Config().gate, config.compute)
    for path in photographs:
        with stage("read"):
            frame = read_frame(path)
        inspected = _AlreadyInspected(inspector.model_id, inspector.inspect(frame))
        with stage("gate"):
            inspector.judge(frame.grey)
        with stage("detect"):
            detection = inspector.detect(frame.grey)
        with stage("trace"):
            traces = inspector.trace(frame.grey, detection)
        with stage("measure"):
            measure_cracks(frame.grey, traces, frame.scale)
        with (
            TemporaryDirectory() as scratch,
            Pipeline(Config(data=Path(scratch)), inspected, "bench") as pipeline,
            stage("store"),
        ):
            pipeline.process(frame, "bench")
    return {
        name: Cost(*(1000 * statistics.median(each) for each in zip(*times, strict=True)))
        for name, times in seconds.items()
    }
