"""The LED arms. They are fully on or off, since dimming by PWM would band a rolling shutter's frame."""

import time
from typing import Any

from edge.config import Config
from edge.devices.gpio import claiming_pins


class Lights:
    """Claims the configured pins, off. With none configured it touches nothing."""

    def __init__(self, config: Config) -> None:
        self._settings = config.lights
        self._outputs: dict[int, Any] = {}
        if self._settings.pins:
            with claiming_pins(config.gpio) as factory:
                from gpiozero import DigitalOutputDevice

                for pin in self._settings.pins:
                    self._outputs[pin] = DigitalOutputDevice(
                        pin, active_high=self._settings.active_high, initial_value=False, pin_factory=factory
                    )

    @property
    def lit_share(self) -> float:
        return sum(bool(output.value) for output in self._outputs.values()) / max(len(self._outputs), 1)

    def switch_on(self, *, everything: bool) -> None:
        """Returns once the LEDs are at full brightness."""
        pins = self._settings.pins if everything else self._settings.lit_pins
        for pin in pins:
            self._outputs[pin].on()
        if pins:
            time.sleep(self._settings.settle_ms / 1000)

    def switch_off(self) -> None:
        for output in self._outputs.values():
            output.off()

    def close(self) -> None:
        self.switch_off()
        while self._outputs:
            self._outputs.popitem()[1].close()
