"""A model folder: `model.json`, the network and its head. It needs nothing from outside itself."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from edge.errors import UsageError

SHIPPED_MODEL = Path(__file__).parents[1] / "models" / "default"
MANIFEST, NETWORK, HEAD = "model.json", "network.onnx", "head.ubj"


class Manifest(BaseModel, frozen=True):
    format: Literal[1] = 1
    method: Literal["resnet-mask"] = "resnet-mask"
    threshold: float = Field(gt=0, lt=1)  # the confidence from which a candidate is a crack
    sha256: str  # of the network and the head together
    origin: str  # how it was made


@dataclass(frozen=True)
class Model:
    manifest: Manifest
    network: bytes
    head: bytes

    @classmethod
    def of(cls, network: bytes, head: bytes, threshold: float, origin: str) -> "Model":
        return cls(Manifest(threshold=threshold, sha256=_digest(network, head), origin=origin), network, head)

    @classmethod
    def load(cls, folder: Path | None) -> "Model":
        folder = folder or SHIPPED_MODEL
        try:
            manifest = Manifest.model_validate_json((folder / MANIFEST).read_text("utf-8-sig", "replace"))
            model = cls(manifest, (folder / NETWORK).read_bytes(), (folder / HEAD).read_bytes())
        except OSError as error:
            raise UsageError(f"{folder} is not a model folder: {error.filename}: {error.strerror}") from None
        except ValidationError as error:
            fault = error.errors()[0]
            cause = " ".join([*map(str, fault["loc"]), fault["msg"]])
            raise UsageError(f"{folder / MANIFEST} is not a model that this release reads: {cause}") from None
        if _digest(model.network, model.head) != manifest.sha256:
            raise UsageError(f"{folder}: {NETWORK} or {HEAD} is damaged or from another model; copy it again")
        return model

    @property
    def id(self) -> str:
        """Changes with anything that changes a result."""
        settings = f"{self.manifest.sha256} {self.manifest.threshold}".encode()
        return f"{self.manifest.method}-{_digest(settings)[:10]}"

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / NETWORK).write_bytes(self.network)
        (folder / HEAD).write_bytes(self.head)
        (folder / MANIFEST).write_text(self.manifest.model_dump_json(indent=2) + "\n", "utf-8")


def _digest(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()
