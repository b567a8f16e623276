"""gpiozero's mock pins, reporting each change. As on a Pi, killing the process changes nothing."""

import threading
import time

from fake_bench import fault, note
from gpiozero.pins.mock import MockFactory, MockPin


class RecordingPin(MockPin):
    def _set_state(self, value):
        super()._set_state(value)
        note(f"{self.info.name} {'high' if value else 'low'}")

    def _set_when_changed(self, value):
        super()._set_when_changed(value)
        if value:
            threading.Thread(target=self._follow_bench, daemon=True).start()
            note(f"{self.info.name} watched")

    def _follow_bench(self):
        was_high = None
        while self.when_changed:
            if (high := fault() == "input high") != was_high:
                self.drive_high() if high else self.drive_low()
                note(f"input {'high' if high else 'low'}")
            was_high = high
            time.sleep(0.01)


class RecordingFactory(MockFactory):
    def __init__(self):
        super().__init__(pin_class=RecordingPin)
