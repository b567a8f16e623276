"""Things on and in front of concrete that look like cracks and are not.

Each painter changes a square float picture in place and returns where it hides the surface, if anywhere.
"""

from collections.abc import Callable

from numpy.random import Generator

from edge.records.arrays import Floats
from edge.synthetic.clutter import marks, objects

Painter = Callable[[Generator, Floats], Floats | None]

# Listed as often as each is met on a structure.
PAINTERS: tuple[Painter, ...] = (
    *[marks.formwork_lines] * 6,
    *[marks.bugholes, marks.stains, marks.gouges] * 4,
    *[
        marks.scratches,
        marks.spall,
        marks.scribbles,
        objects.cables,
        objects.vegetation,
        marks.board_grain,
        marks.rims,
    ]
    * 2,
    objects.background,
    marks.joint,
    marks.lettering,
    objects.fence,
    objects.fittings,
)
