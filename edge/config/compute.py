"""The [compute] table: what the networks run on."""

import os

from pydantic import Field

from edge.config.section import Section


class ComputeSettings(Section):
    provider: str = "CPUExecutionProvider"  # onnxruntime's name for it
    threads: int = Field(default=os.cpu_count() or 1, ge=1, le=256)
