"""A FLIR E8, or another FLIR camera, whose storage is mounted as a folder."""

from edge.devices.cameras.driver import BadFrameError, Exposure, Shot
from edge.devices.cameras.folder import Folder


class E8(Folder):
    def capture(self, exposure: Exposure, timeout_s: float) -> Shot:
        shot = super().capture(exposure, timeout_s)
        if not (shot.photograph and shot.photograph.thermogram):
            raise BadFrameError(f"{shot.source}: not a radiometric JPEG, so it may be in false colour")
        return shot


open_driver = E8
