"""One driver per file, each run in a process of its own by `Camera`."""

from edge.devices.cameras.camera import Camera, open_camera

__all__ = ["Camera", "open_camera"]
