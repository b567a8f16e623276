"""The width of a centred profile of darkness.

A crack wider than the blur shows its own darkness, and the profile's shape fixes its width. A thinner one
shows only width × darkness, so its width rests on the prior for darkness.
"""

from dataclasses import dataclass

import numpy as np

from edge.records.arrays import Floats
from edge.vision.width.band import DARKNESS, fit_bands
from edge.vision.width.profiles import OFFSETS, apparent_widths

# Trust passes from the prior to the shape as the least width that the shape allows rises between these.
SHAPELESS, SHAPELY = 1.3, 2.6
# A dusty crack may be half as dark as the prior, but with a sample more its shape would show.
PRIOR_UNCERTAINTY, LARGEST_PRIOR_UNCERTAINTY = 1.0, 1.25
_CORE = 1.5  # samples from the centre, within which even the sharpest camera spreads a hairline
_SIGNIFICANT = 5  # times the surface's roughness


@dataclass(frozen=True)
class Estimates:
    widths: Floats  # in samples, like the uncertainties and the blurs
    uncertainties: Floats
    darkness: Floats
    blurs: Floats


def estimate_widths(profiles: Floats, strides_px: Floats) -> Estimates:
    """Each column is a profile, its samples that many pixels apart."""
    bands = fit_bands(profiles, strides_px)
    # No real blur is quite Gaussian, which matters less with the cube of the width.
    band_uncertainties = 2 * bands.spreads + 5 / np.maximum(bands.widths, 2) ** 3
    prior_widths = _widths_from_prior(profiles)
    prior_uncertainties = np.minimum(PRIOR_UNCERTAINTY * prior_widths, LARGEST_PRIOR_UNCERTAINTY)
    # A wide, ragged profile may fit no band well; then the two answers' difference is the doubt.
    prior_uncertainties = np.maximum(prior_uncertainties, np.abs(bands.widths - prior_widths))
    trust = ((bands.widths - 2 * bands.spreads - SHAPELESS) / (SHAPELY - SHAPELESS)).clip(0, 1)
    return Estimates(
        widths=trust * bands.widths + (1 - trust) * prior_widths,
        uncertainties=trust * band_uncertainties + (1 - trust) * prior_uncertainties,
        darkness=trust * bands.darkness + (1 - trust) * DARKNESS,
        blurs=bands.blurs,
    )


def _widths_from_prior(profiles: Floats) -> Floats:
    """Summed darkness over the prior. Beyond the core, only what stands clear of the texture counts."""
    apparent, depths = apparent_widths(profiles, 0.5)
    away = np.abs(OFFSETS)[:, None]
    flanks = away > np.minimum(apparent + 1, OFFSETS[-4])
    roughness = np.sqrt((profiles**2 * flanks).sum(axis=0) / flanks.sum(axis=0)) + 1e-4
    folded = ((profiles + profiles[::-1]) / 2).clip(min=0)
    clear = 1 - 1 / (1 + (folded / (_SIGNIFICANT * roughness)) ** 4)
    counted = np.maximum((_CORE + 0.5 - away).clip(0, 1), (apparent + 0.5 - away).clip(0, 1) * clear)
    return np.asarray(
        (folded * counted).sum(axis=0).clip(min=0.01) / np.maximum(DARKNESS, depths), np.float32
    )
