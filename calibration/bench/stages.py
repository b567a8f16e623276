"""Times the stages of a frame one after the other, where the product overlaps them."""

import statistics
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from edge.config import Config
from edge.pictures import read_frame
from edge.pipeline import Pipeline
from edge.records.findings import Findings
from edge.records.frame import Frame
from edge.vision.gate import Gate
from edge.vision.inspector import Inspector, open_detector
from edge.vision.model_folder import Model
from edge.vision.tracing import trace_cracks
from edge.vision.width import measure_cracks
from edge.vision.width.ends import settle_ends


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

    defaults = Config()
    inspector, gate = Inspector(config.model, defaults.gate, config.compute), Gate(defaults.gate)
    detector = open_detector(Model.load(config.model), config.compute.provider)
    with ThreadPoolExecutor(config.compute.threads) as pool:
        for path in photographs:
            with stage("read"):
                frame = read_frame(path)
            inspected = _AlreadyInspected(inspector.model_id, inspector.inspect(frame))
            with stage("gate"):
                gate.judge(frame.grey, pool)
            with stage("detect"):
                detection = detector.detect(frame.grey, pool, None)
            with stage("trace"):
                traces = settle_ends(frame.grey, trace_cracks(detection), None)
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
