"""Access to the GPIO pins, through gpiozero."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import entry_points
from typing import Any

from edge.config.rig import GpioSettings
from edge.errors import InputError


@contextmanager
def claiming_pins(settings: GpioSettings) -> Iterator[Any]:
    """Yields gpiozero's pin factory, and explains any failure to claim pins with it."""
    try:
        yield entry_points(group="gpiozero_pin_factories")[settings.pin_factory].load()()
    except (KeyError, ImportError) as error:
        raise InputError(
            f"GPIO backend {settings.pin_factory!r} is not installed ({error}): install gpiozero and lgpio, "
            "or change gpio.pin_factory"
        ) from error
    except Exception as error:  # each backend has exceptions of its own
        raise InputError(
            f"cannot claim the GPIO pins ({error}): check that this user is in the gpio group, and that "
            "no other program holds them"
        ) from error
