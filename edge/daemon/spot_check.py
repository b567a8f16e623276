"""One frame for an operator: from the camera, or from the daemon if that has the camera."""

import time
from dataclasses import replace

from edge.config import Config
from edge.daemon.desk import borrow_frame, describe_daemon
from edge.daemon.photographer import open_photographer
from edge.errors import InputError
from edge.pictures import decode_frame
from edge.records.frame import Frame


def take_one(config: Config) -> Frame:
    """The frame as it will be kept. Raises InputError if the camera gives none."""
    if daemon := describe_daemon(config):
        if daemon.camera != config.camera.name:
            raise InputError(
                f"the service runs in {config.data} and its camera is {daemon.camera}: "
                f"give another --data to use {config.camera.name}"
            )
        return borrow_frame(config)
    with open_photographer(config) as photographer:
        photographer.camera.open()
        if config.position.has_source:
            time.sleep(config.position.max_age_s)  # long enough for any live source to speak
        patience_s = config.camera.timeout_s + (
            config.trigger.interval_s if config.camera.name == "video" else 0
        )
        frame = photographer.take(patience_s)
    return replace(frame, grey=decode_frame(frame.original, frame.source).grey)
