"""The one place that opens a network in onnxruntime."""

import onnxruntime
from onnxruntime import InferenceSession

from edge.config.compute import ComputeSettings
from edge.errors import UsageError

CPU = ComputeSettings().provider


def open_session(graph: bytes, provider: str = CPU) -> InferenceSession:
    """A session of one thread: callers run pieces side by side, which scales better and never spins."""
    available = onnxruntime.get_available_providers()
    if provider not in available:
        raise UsageError(f"compute.provider is {provider!r}; this onnxruntime has {', '.join(available)}")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # it would keep a plan for every size of picture
    session = InferenceSession(graph, options, [provider])
    if provider not in session.get_providers():  # left alone, it would quietly run on the processor
        raise UsageError(f"compute.provider {provider} did not start; check its drivers and libraries")
    return session
