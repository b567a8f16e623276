"""The camera's own process. It also owns the lights, so that they go out whichever process dies."""

import importlib
import multiprocessing
import os
import signal
import socket
import threading
from contextlib import closing, suppress

from edge.config import Config
from edge.devices.cameras.channel import Channel
from edge.devices.cameras.driver import CameraLostError, Driver, Exposure, Shot
from edge.devices.cameras.folder import Folder
from edge.devices.lights import Lights
from edge.errors import InputError


def serve(config: Config, link: socket.socket) -> None:
    """Reply None once open, then a Shot or an error to each request, until the request is None."""
    for signal_number in (signal.SIGINT, signal.SIGTERM):  # the parent finishes its frame, then closes us
        signal.signal(signal_number, signal.SIG_IGN)
    os.dup2(2, 1)  # SDKs print, and stdout is for records
    channel = Channel(link)
    try:
        with closing(Lights(config)) as lights:
            threading.Thread(target=_follow_parent, args=(lights,), daemon=True).start()
            with closing(_open_driver(config, lights)) as driver:
                channel.send(None)
                while request := channel.receive():
                    channel.send(_capture(config, driver, lights, *request))
                # Not reached if the parent was killed with a photograph in hand.
                if isinstance(driver, Folder):
                    driver.acknowledge()
    except Exception as error:  # whatever an SDK raises, the cure is to reopen
        cause = str(error) if isinstance(error, InputError) else f"the {config.camera.name} camera: {error}"
        with suppress(OSError):
            channel.send(CameraLostError(cause))


def _open_driver(config: Config, lights: Lights) -> Driver:
    module = importlib.import_module(f"edge.devices.cameras.{config.camera.name}")
    driver: Driver = module.Sim(config, lights) if config.camera.name == "sim" else module.open_driver(config)
    return driver


def _capture(
    config: Config, driver: Driver, lights: Lights, exposure: Exposure, timeout_s: float
) -> Shot | InputError:
    lights.switch_on(everything=exposure.all_lights)
    try:
        return driver.capture(exposure, timeout_s)
    except InputError as error:
        return error
    finally:
        if not config.camera.paces_itself:  # whose next exposure may begin at any moment
            lights.switch_off()


def _follow_parent(lights: Lights) -> None:
    """If the parent is killed in the middle of a capture, do not wait for that capture to end."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    try:
        lights.switch_off()
        threading.main_thread().join(1)  # time to release the camera in good order
    finally:
        os._exit(1)
