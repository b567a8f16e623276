"""From a sensor's counts to the surface's temperatures, by the settings and calibration in the file."""

import struct
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edge.pictures.flir.container import ThermalFileError, byte_order
from edge.records.arrays import Floats

_ZERO_C_IN_K = 273.15
_POSSIBLE_C = (-150, 3500)
_LAYOUT = "32x 6f 4x f 24x 3f 12x 5f 644x i f"  # of the camera's record, in the order of the fields below
_SATURATED_VAPOUR = (6.8455e-7, -2.7816e-4, 6.939e-2, 1.5587)  # its logarithm, as a polynomial in °C


@dataclass(frozen=True)
class Calibration:
    emissivity: float
    distance_m: float
    reflected_k: float
    air_k: float
    window_k: float
    window_transmission: float
    humidity: float  # a share; some cameras give a percentage
    planck_r1: float
    planck_b: float
    planck_f: float
    air_alpha1: float
    air_alpha2: float
    air_beta1: float
    air_beta2: float
    air_x: float
    planck_o: int
    planck_r2: float

    @classmethod
    def from_record(cls, record: bytes) -> "Calibration":
        if len(record) < struct.calcsize(f"<{_LAYOUT}"):
            raise ThermalFileError("its thermal calibration is incomplete, or of an unknown kind")
        calibration = cls(*struct.unpack_from(byte_order(record) + _LAYOUT, record))
        if not 0 < calibration.emissivity <= 1:
            raise ThermalFileError(
                f"its emissivity is {calibration.emissivity:g}; it must be above 0, up to 1"
            )
        return calibration

    def celsius(self, counts: NDArray[np.uint16]) -> Floats:
        """A sample too cold to have a temperature, as clear sky can be, takes that of the coldest."""
        with np.errstate(all="ignore"):
            # Strip off what each layer adds, from the camera outwards. The window stands half-way.
            air = self._air_transmission(self.distance_m / 2), self.air_k
            window, surface = (self.window_transmission, self.window_k), (self.emissivity, self.reflected_k)
            signal = counts.astype(np.float64) + self.planck_o
            for passed, kelvin in (air, window, air, surface):
                if passed != 1:  # else the camera may have left its temperature unset
                    signal = (signal - (1 - passed) * self._signal(kelvin)) / passed
            ratio = self.planck_r1 / (self.planck_r2 * signal)
            celsius = self.planck_b / np.log(ratio + self.planck_f) - _ZERO_C_IN_K
        known = (signal > 0) & (celsius > _POSSIBLE_C[0]) & (celsius < _POSSIBLE_C[1])
        if known.mean() < 0.5:
            raise ThermalFileError(
                "its calibration gives no possible temperatures: "
                "check the camera's emissivity, distance and reflected temperature"
            )
        return np.where(known, celsius, celsius[known].min()).astype(np.float32)

    def _signal(self, kelvin: float) -> float:
        """Of a black body."""
        return float(
            self.planck_r1 / (self.planck_r2 * (np.exp(np.divide(self.planck_b, kelvin)) - self.planck_f))
        )

    def _air_transmission(self, distance_m: float) -> float:
        humidity = self.humidity / 100 if self.humidity > 2 else self.humidity
        vapour = np.sqrt(humidity * np.exp(np.polyval(_SATURATED_VAPOUR, self.air_k - _ZERO_C_IN_K)))
        bands = (
            (self.air_x, self.air_alpha1, self.air_beta1),
            (1 - self.air_x, self.air_alpha2, self.air_beta2),
        )
        return float(
            sum(
                share * np.exp(-np.sqrt(distance_m) * (alpha + beta * vapour)) for share, alpha, beta in bands
            )
        )
