"""Where the rig is, from whichever sources are configured."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from edge.config.rig import PositionSettings
from edge.devices.position.gpsd import follow_gpsd
from edge.devices.position.mavlink import follow_mavlink
from edge.devices.position.pose_socket import serve_poses
from edge.devices.position.track import Track

logger = logging.getLogger(__name__)

_RECONNECT_S = 1
_RECOVERED_S = 30  # a source that lasted so long was working, and its next failure is news

Follow = Callable[[PositionSettings, Track, threading.Event], None]


@contextmanager
def track_position(settings: PositionSettings) -> Iterator[Track]:
    """A track that the sources feed in the background. One that fails is retried until it works."""
    track, stop = Track(settings.max_age_s), threading.Event()
    with ExitStack() as sources:
        sources.callback(stop.set)
        if settings.socket:
            sources.enter_context(serve_poses(settings.socket, track))
        for name, follow in (("mavlink", follow_mavlink), ("gpsd", follow_gpsd)):
            if getattr(settings, name):
                arguments = (name, follow, settings, track, stop)
                threading.Thread(target=_keep_following, args=arguments, name=name, daemon=True).start()
        yield track


def _keep_following(
    name: str, follow: Follow, settings: PositionSettings, track: Track, stop: threading.Event
) -> None:
    last_failure = None
    while not stop.is_set():
        started_s = time.monotonic()
        try:
            follow(settings, track, stop)
        except Exception as error:  # frames without a position are better than no frames
            if str(error) != last_failure or time.monotonic() - started_s > _RECOVERED_S:
                logger.warning("position.%s = %s: %s; retrying", name, getattr(settings, name), error)
            last_failure = str(error)
        stop.wait(_RECONNECT_S)
