"""Pretrained weights, from Hugging Face by name or from a safetensors file, under timm's names."""

import zlib
from collections.abc import Callable
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from safetensors import SafetensorError, safe_open

from edge.errors import InputError
from edge.records.arrays import Floats

Weights = Callable[[str, tuple[int, ...]], Floats]  # a tensor, by its name and the shape that it must have


def load_weights(source: str) -> Weights:
    try:
        tensors = safe_open(source if Path(source).is_file() else _download(source), "numpy")
    except SafetensorError as error:
        raise InputError(f"{source}: not a whole safetensors file ({error})") from error

    def tensor(name: str, shape: tuple[int, ...]) -> Floats:
        try:
            values = np.asarray(tensors.get_tensor(name), np.float32)  # type: ignore[no-untyped-call]
        except (SafetensorError, TypeError) as error:
            raise InputError(f"{source}: not this method's backbone in timm's layout: {error}") from error
        if values.shape != shape:
            raise InputError(f"{source}: not this method's backbone: {name} is {values.shape}, not {shape}")
        return values

    return tensor


def _download(name: str) -> str:
    if name.endswith(".safetensors") or Path(name).exists():
        raise InputError(f"{name}: no such file; --backbone takes a safetensors file or a Hugging Face name")
    try:
        return hf_hub_download(name, "model.safetensors")
    except Exception as error:  # the client raises its own kinds and its transport's
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f"could not fetch {name} from Hugging Face ({cause}); give a safetensors file with --backbone"
        ) from error


def random_weights(name: str, shape: tuple[int, ...]) -> Floats:
    """For timing and testing: of a size that neither fades nor swells through a network."""
    rng = np.random.default_rng(zlib.crc32(name.encode()))
    if len(shape) > 1:
        return rng.standard_normal(shape, np.float32) * float(np.prod(shape[1:]) ** -0.5)
    return rng.normal(name.endswith(("weight", "var")), 0.01, shape).astype(np.float32)
