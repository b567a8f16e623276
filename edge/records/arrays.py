"""Names for the arrays that stages exchange. Pixel centres lie on whole numbers, x right and y down."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Grey = NDArray[np.uint8]  # height × width
Mask = NDArray[np.uint8]  # height × width, 255 on cracks and 0 elsewhere
Floats = NDArray[np.floating[Any]]
Points = NDArray[np.float32]  # n × (x, y)
Indices = NDArray[np.intp]
