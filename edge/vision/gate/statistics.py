"""What BRISQUE cannot see: exposure, how detail spreads over scales and directions, and JPEG's grid."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.records.arrays import Floats, Grey
from edge.records.tiles import TILE_PX
from edge.vision.gate.curvature import CurvatureMeter
from edge.vision.gate.moments import MomentMeter

_BLACK, _WHITE = 24, 245  # beyond these grey levels a crack has no contrast left
_JPEG_BLOCK_PX = 8
_TILES_AT_ONCE = 32

_ANGLES = np.linspace(0, np.pi, 24, endpoint=False)
# Turns the second derivatives (xx, xy, yy) into the second derivative along each angle.
_STEERING = np.stack([np.cos(_ANGLES) ** 2, np.sin(2 * _ANGLES), np.sin(_ANGLES) ** 2], axis=1)


@dataclass(frozen=True)
class Statistics:
    """Sums over the pixels of some tiles. The first axis of each is the tile."""

    brisque_moments: Floats
    dark_share: Floats
    clipped_share: Floats
    contrast: Floats  # lightest minus darkest, in grey levels
    curvature_covariance: Floats  # octave × (xx, xy, yy) × (xx, xy, yy)
    curvature_size: Floats  # octave × (mean, root mean square, largest)
    grid_steps: Floats  # direction × phase: the mean step between pixels at each phase of the JPEG grid
    level_share: Floats  # of neighbouring pixels that are equal

    @classmethod
    def measure(cls, windows: Sequence[Grey]) -> "Statistics":
        """The windows are of one size. Ones smaller than a tile are mirrored to fill it."""
        meters = MomentMeter(*windows[0].shape), CurvatureMeter()
        stacks = (
            np.stack(windows[at : at + _TILES_AT_ONCE]) for at in range(0, len(windows), _TILES_AT_ONCE)
        )
        return cls.join([cls._of_stack(tiles, *meters) for tiles in stacks])

    @classmethod
    def _of_stack(cls, tiles: Grey, brisque: MomentMeter, curvature: CurvatureMeter) -> "Statistics":
        moments = brisque.measure(tiles)
        if tiles.shape[1:] != (TILE_PX, TILE_PX):
            tiles = np.pad(tiles, [(0, 0), *((0, TILE_PX - side) for side in tiles.shape[1:])], "symmetric")
        lines = np.stack([tiles[:, 7::14], tiles[:, :, 7::14].swapaxes(1, 2)], axis=1)
        return cls(moments, *_exposure(lines), *curvature.measure(tiles), *_steps(lines))

    @classmethod
    def join(cls, parts: Sequence["Statistics"]) -> "Statistics":
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def features(self) -> Floats:
        """A row for each tile: mostly logarithms of ratios, which neither contrast nor turning changes."""
        groups = [*self._detail_features(), *self._grid_features(), *self._brisque_features()]
        return np.concatenate([group.reshape(len(group), -1) for group in groups], axis=1, dtype=np.float32)

    def _detail_features(self) -> list[Floats]:
        size = np.log(self.curvature_size + 0.1)
        typical = size[:, :, :1]
        energy = ((_STEERING @ self.curvature_covariance) * _STEERING).sum(axis=3)
        by_angle = np.log(energy.clip(0) + 0.01) / 2 - typical
        # Motion empties one direction at every scale, and leaves the one across it alone.
        softest = by_angle[:, :2].sum(axis=1).argmin(axis=1)
        along_and_across = (softest[:, None, None] + [0, len(_ANGLES) // 2]) % len(_ANGLES)
        return [
            typical,
            np.diff(typical, axis=1),
            size[:, :, 1:] - typical,
            np.take_along_axis(by_angle, along_and_across, axis=2),
            by_angle.min(axis=2),
            by_angle.max(axis=2),
        ]

    def _grid_features(self) -> list[Floats]:
        ranked = np.log(np.sort(self.grid_steps, axis=2) + 0.02).mean(axis=1)
        return [ranked[:, 0], ranked[:, [3, 6, 7]] - ranked[:, :1], self.level_share]

    def _brisque_features(self) -> list[Floats]:
        size, square, signed, above, below = np.moveaxis(self.brisque_moments, -1, 0)
        tails = np.log(square + 1e-4) - 2 * np.log(size + 1e-2)
        kinds = np.stack(
            [np.log(size + 1e-3), tails, signed / (square + 1e-4), above - below, above + below], 1
        )
        # Sorting the two upright pairs, and the two diagonal ones, forgets which way up the tile is.
        return [kinds[..., 0], np.sort(kinds[..., 1:3]), np.sort(kinds[..., 3:])]


def _exposure(lines: Grey) -> tuple[Floats, Floats, Floats]:
    pixels = lines.reshape(len(lines), -1)
    return _shares(pixels <= _BLACK), _shares(pixels >= _WHITE), np.ptp(pixels, axis=1).astype(np.float32)


def _steps(lines: Grey) -> tuple[Floats, Floats]:
    flat = lines.ravel()
    steps = cv2.absdiff(flat, np.roll(flat, -1)).reshape(lines.shape)[..., :-_JPEG_BLOCK_PX]
    by_position = steps.sum(axis=2, dtype=np.uint16).reshape(len(lines), 2, -1, _JPEG_BLOCK_PX)
    return by_position.mean(axis=2, dtype=np.float32) / lines.shape[2], _shares(steps == 0)


def _shares(flags: NDArray[np.bool_]) -> Floats:
    return np.array([np.count_nonzero(tile) / tile.size for tile in flags], np.float32)
