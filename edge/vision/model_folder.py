"""A model folder: `model.json` and the files that it names. It needs nothing from outside itself."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field, ValidationError

from edge.errors import UsageError

SHIPPED_MODEL = Path(__file__).parents[1] / "models" / "default"
MANIFEST = "model.json"

Method = Literal["resnet-mask", "resnet50-curvelet", "sobel-svm", "vgg16"]
FileName = Annotated[str, Field(pattern=r"^\w[\w.-]*$")]


class Manifest(BaseModel, frozen=True):
    format: Literal[1] = 1
    method: Method
    threshold: float = Field(gt=0, lt=1)  # the confidence from which a candidate is a crack
    sha256: dict[FileName, str]  # of each file
    origin: str  # how it was made


class _Files(dict[str, bytes]):
    def __missing__(self, name: str) -> bytes:
        raise UsageError(f"the model's {MANIFEST} names no {name}, which its method needs; train it again")


@dataclass(frozen=True)
class Model:
    manifest: Manifest
    files: dict[str, bytes]

    @classmethod
    def of(cls, method: Method, files: dict[str, bytes], threshold: float, origin: str) -> "Model":
        digests = {name: _digest(files[name]) for name in sorted(files)}
        return cls(Manifest(method=method, threshold=threshold, sha256=digests, origin=origin), files)

    @classmethod
    def load(cls, folder: Path | None) -> "Model":
        folder = folder or SHIPPED_MODEL
        try:
            manifest = Manifest.model_validate_json((folder / MANIFEST).read_text("utf-8-sig", "replace"))
            files = {name: (folder / name).read_bytes() for name in manifest.sha256}
        except OSError as error:
            raise UsageError(f"{folder} is not a model folder: {error.filename}: {error.strerror}") from None
        except ValidationError as error:
            fault = error.errors()[0]
            cause = " ".join([*map(str, fault["loc"]), fault["msg"]])
            raise UsageError(f"{folder / MANIFEST} is not a model that this release reads: {cause}") from None
        for name, content in files.items():
            if _digest(content) != manifest.sha256[name]:
                raise UsageError(f"{folder / name} is damaged or from another model; copy it again")
        return cls(manifest, _Files(files))

    @property
    def id(self) -> str:
        """Changes with anything that changes a result."""
        settings = f"{sorted(self.manifest.sha256.items())} {self.manifest.threshold}".encode()
        return f"{self.manifest.method}-{_digest(settings)[:10]}"

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in self.files.items():
            (folder / name).write_bytes(content)
        (folder / MANIFEST).write_text(self.manifest.model_dump_json(indent=2) + "\n", "utf-8")


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
