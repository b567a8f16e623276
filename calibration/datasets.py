"""Labelled folders: `crack/` and `clean/` label whole pictures; `images/` and `masks/` pair by stem."""

import re
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edge.errors import InputError
from edge.pictures import read_frame
from edge.pictures.folders import every_photograph
from edge.records.arrays import Grey, Mask

NEIGHBOURING_NUMBERS = 250  # numbered tiles this close together tend to come from one photograph


@dataclass(frozen=True)
class Example:
    path: Path
    folder: Path  # the one that holds crack/, clean/ or images/
    cracked: bool | None  # None where a mask gives the answer
    mask_path: Path | None = None

    def grey(self) -> Grey:
        return read_frame(self.path).grey

    def mask(self, shape: tuple[int, ...]) -> Mask | None:
        """None for a picture known only to have a crack somewhere."""
        if self.mask_path is None:
            return None if self.cracked else np.zeros(shape, np.uint8)
        label = read_frame(self.mask_path).grey
        if label.shape != shape:
            raise InputError(f"{self.mask_path}: the mask is not the size of {self.path.name}")
        return np.where(label > label.max() // 2, 255, 0).astype(np.uint8)

    def read(self) -> tuple[Grey, Mask | None]:
        grey = self.grey()
        return grey, self.mask(grey.shape)

    def fold(self, count: int) -> int:
        """Pieces of one source photograph share a fold, so that no split leaks."""
        source = re.split("[_-]", self.path.stem)[0]
        if source.isdecimal():
            source = str(int(source) // NEIGHBOURING_NUMBERS)
        return zlib.crc32(source.encode()) % count


def list_examples(folders: Iterable[Path]) -> list[Example]:
    """Every labelled picture in or below the folders."""
    examples: list[Example] = []
    for folder in folders:
        found = _labelled(every_photograph([folder]), folder)
        if not found:
            raise InputError(
                f"{folder}: no labelled pictures; sort them into crack/ and clean/, or images/ and masks/"
            )
        examples += found
    return examples


def _labelled(paths: list[Path], root: Path) -> list[Example]:
    kinds = {"crack", "clean", "images", "masks"}
    placed = []
    for path in paths:
        label_dir = next((parent for parent in path.parents if parent.name.lower() in kinds), None)
        if label_dir and label_dir.is_relative_to(root):
            name = path.relative_to(label_dir).with_suffix("")
            placed.append((path, label_dir.name.lower(), label_dir.parent, name))
    masks = {(folder, name): path for path, kind, folder, name in placed if kind == "masks"}
    examples = []
    for path, kind, folder, name in placed:
        if kind == "images":
            if (folder, name) not in masks:
                raise InputError(f"{path}: no mask of the same name in {folder / 'masks'}")
            examples.append(Example(path, folder, None, masks[folder, name]))
        elif kind != "masks":
            examples.append(Example(path, folder, kind == "crack"))
    return examples
