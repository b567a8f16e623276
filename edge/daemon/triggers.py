"""When to capture: on an interval, a GPIO edge or distance travelled."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from edge.config import Config
from edge.devices.gpio import claiming_pins
from edge.devices.position.track import Track, place_m

_POSITION_POLL_S = 0.05

Fire = Callable[[], None]


@contextmanager
def triggering(config: Config, track: Track, fire: Fire) -> Iterator[None]:
    """Calls `fire` from another thread at each trigger."""
    settings, stop = config.trigger, threading.Event()
    with ExitStack() as stack:
        stack.callback(stop.set)
        if settings.on == "gpio":
            stack.callback(_on_edge(config, fire))
        elif settings.on == "distance":
            arguments = (settings.distance_m, track, fire, stop)
            threading.Thread(target=_on_distance, args=arguments, daemon=True).start()
        elif settings.on == "interval" and not config.camera.paces_itself:
            threading.Thread(target=_on_interval, args=(settings.interval_s, fire, stop), daemon=True).start()
        yield


def _on_interval(interval_s: float, fire: Fire, stop: threading.Event) -> None:
    due_s = time.monotonic()
    while not stop.wait(max(0, due_s - time.monotonic())):
        fire()
        due_s += interval_s


def _on_distance(distance_m: float, track: Track, fire: Fire, stop: threading.Event) -> None:
    """By distance from the last trigger, so reversing counts and a jittering fix does not add up."""
    last_places: dict[str, tuple[float, ...]] = {}
    while not stop.wait(_POSITION_POLL_S):
        if place := place_m(track.at(time.monotonic())):
            kind, here = place
            if kind not in last_places or math.dist(here, last_places[kind]) >= distance_m - 1e-9:
                last_places[kind] = here
                fire()


def _on_edge(config: Config, fire: Fire) -> Callable[[], None]:
    """Returns the function that releases the pin."""
    settings, fired_at_s = config.trigger, -math.inf

    def debounce() -> None:
        # The backends' own debouncing would swallow an autopilot's short pulse.
        nonlocal fired_at_s
        if time.monotonic() - fired_at_s >= settings.debounce_ms / 1000:
            fired_at_s = time.monotonic()
            fire()

    with claiming_pins(config.gpio) as factory:
        from gpiozero import DigitalInputDevice

        line = DigitalInputDevice(settings.pin, pull_up=settings.edge == "falling", pin_factory=factory)
    line.when_activated = debounce
    release: Callable[[], None] = line.close
    return release
