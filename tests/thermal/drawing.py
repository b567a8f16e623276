"""Drawn walls, and the radiometric JPEGs that a FLIR camera would save of them."""

import io
import struct
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from edge.records.thermal import Placement
from edge.synthetic.cracks import grow_crack, paint_crack
from edge.synthetic.noise import clouds
from edge.synthetic.scene import draw_concrete

R1, R2, B, F, OFFSET = 14000.0, 0.012, 1400.0, 1.0, -6000
REAL_TO_THERMAL, OFFSET_PX = 1.25, (10, -16)
PLACEMENT = Placement((74.3, 32.3), 1.6)  # what those two mean for 320×240 samples on 640×480 pixels


def crack(seed, x_px, span_px=300):
    drawn = grow_crack(np.random.default_rng(seed), np.array([0, 70], np.float32), np.pi / 2, span_px, 5)
    drawn.path_px[:, 0] += x_px - drawn.path_px[:, 0].mean()
    return drawn


def photograph(*cracks, seed=0):
    concrete = draw_concrete(np.random.default_rng(seed), 640, 480)
    return paint_crack(concrete, *cracks) if cracks else concrete


def temperatures(*lines, seed=0, mottle_c=0.25, noise_c=0.04, parallax_px=(0, 0)):
    """Each line is a crack and the contrast along its middle."""
    rng = np.random.default_rng(seed)
    field = 18 + mottle_c * clouds(rng, (240, 320), 50) + rng.normal(0, noise_c, (240, 320))
    for drawn, contrast_c in lines:
        fine = np.full((960, 1280), 255, np.uint8)
        samples = PLACEMENT.to_samples(drawn.path_px - parallax_px)
        cv2.polylines(fine, [np.rint(samples * 4).astype(np.int32)], False, 0)
        field += contrast_c * np.exp(
            -((cv2.distanceTransform(fine, cv2.DIST_L2, 5)[::4, ::4] / 4 / 1.8) ** 2) / 2
        )
    return field


@dataclass
class Camera:
    """The fields are the ways in which models differ."""

    packing: str = "swapped png"
    record_order: str = "<"
    directory_order: str = ">"
    photograph_suffix: str = ".jpg"
    emissivity: float = 0.9
    orientation: int = 1
    numbers_segments: bool = True

    def records(self, celsius, grey=None):
        order = self.record_order
        calibration = bytearray(struct.pack(f"{order}H", 2).ljust(0x470, b"\0"))
        struct.pack_into(f"{order}6f", calibration, 0x20, self.emissivity, 0, 263.15, 293.15, 293.15, 1)
        struct.pack_into(f"{order}3f", calibration, 0x58, R1, B, F)
        struct.pack_into(f"{order}if", calibration, 0x308, OFFSET, R2)
        signal = self.emissivity * _black_body(celsius) + (1 - self.emissivity) * _black_body(-10)
        counts = np.rint(signal - OFFSET).astype(np.uint16)
        packed = {
            "swapped png": lambda: _encoded(".png", counts.byteswap()),
            "png": lambda: _encoded(".png", counts),
            "bare": lambda: counts.astype(f"{order}u2").tobytes(),
        }[self.packing]()
        records = {0x20: bytes(calibration), 0x01: self._picture(2, counts, packed)}
        if grey is not None:
            neutral = np.full_like(grey, 128)
            planes = [neutral, neutral, grey] if self.photograph_suffix == ".png" else [grey] * 3
            records[0x0E] = self._picture(3, grey, _encoded(self.photograph_suffix, np.dstack(planes)))
            records[0x2A] = struct.pack("<f6h", REAL_TO_THERMAL, *OFFSET_PX, 0, 320, 0, 240)
        return records

    def save(self, records):
        order, start = self.directory_order, 64 + 32 * len(records)
        data = (b"FFF".ljust(20, b"\0") + struct.pack(f"{order}3I", 100, 64, len(records))).ljust(64, b"\0")
        for kind, record in records.items():
            data += struct.pack(f"{order}H10x2I12x", kind, start, len(record))
            start += len(record)
        data += b"".join(records.values())
        parts = [data[at : at + 65_000] for at in range(0, len(data), 65_000)]
        segments = b"".join(
            struct.pack(">2H6s", 0xFFE1, len(part) + 10, b"FLIR\0\1")
            + bytes([number, len(parts) - 1] if self.numbers_segments else 2)
            + part
            for number, part in enumerate(parts)
        )
        shown = self.false_colours()
        return shown[:2] + segments + shown[2:]

    def shoot(self, celsius, grey=None):
        return self.save(self.records(celsius, grey))

    def false_colours(self):
        """It shows a crack that is not on the wall, so analysing it would be noticed."""
        exif, file = Image.Exif(), io.BytesIO()
        exif.update({0x010F: "FLIR Systems AB", 0x0112: self.orientation, 0x920A: 6.5, 0xA405: 42})
        Image.fromarray(photograph(crack(99, 160))[:240, :320]).save(file, "JPEG", exif=exif)
        return file.getvalue()

    def _picture(self, mark, pixels, content):
        return struct.pack(f"{self.record_order}3H26x", mark, *pixels.shape[::-1]) + content


def _black_body(celsius):
    return R1 / (R2 * (np.exp(B / (celsius + 273.15)) - F))


def _encoded(suffix, pixels):
    return cv2.imencode(suffix, pixels)[1].tobytes()
