"""A folder that another program fills with photographs."""

import hashlib
import os
import time
from contextlib import suppress
from pathlib import Path

from edge.config import Config
from edge.devices.cameras.driver import BadFrameError, CameraLostError, Exposure, NoFrameYetError, Shot
from edge.errors import InputError
from edge.pictures import read_frame
from edge.pictures.folders import list_photographs

_SETTLE_S = 0.5  # how long a file must stay unchanged before it is tried
_GIVE_UP_S = 30  # how long it must stay unchanged and unreadable to be damaged, not just unfinished
_MAX_SCAN_SHARE = 0.01  # of a core, however many files the folder holds


class Folder:
    """Takes each version of a file once, also across restarts."""

    def __init__(self, config: Config) -> None:
        assert config.camera.path is not None
        self._folder = config.camera.path
        self._require_folder()
        config.data.mkdir(parents=True, exist_ok=True)
        self._ledger = config.data / "folder-camera.txt"
        self._ledger.touch()
        self._taken = set(self._ledger.read_text().split())
        self._in_hand: str | None = None
        self._first_seen_s: dict[str, float] = {}
        self._settled: list[tuple[Path, str]] = []
        self._next_scan_s = 0.0

    def capture(self, exposure: Exposure, timeout_s: float) -> Shot:
        self.acknowledge()
        deadline_s = time.monotonic() + timeout_s
        while True:
            while self._settled:
                if shot := self._take(*self._settled.pop()):
                    return shot
            time.sleep(max(0, min(self._next_scan_s, deadline_s) - time.monotonic()))
            if self._next_scan_s > deadline_s:
                raise NoFrameYetError(f"no new photograph came to {self._folder}")
            self._scan()

    def close(self) -> None:
        pass

    def _require_folder(self) -> None:
        if not (self._folder.is_dir() and os.access(self._folder, os.R_OK | os.X_OK)):
            raise CameraLostError(f"cannot read the folder {self._folder}: check camera.path, or mount it")

    def _scan(self) -> None:
        self._require_folder()
        now_s = time.monotonic()
        versions = {
            _version(photo.path): photo.path for photo in list_photographs([self._folder]).photographs
        }
        new = {version: path for version, path in versions.items() if version and version not in self._taken}
        self._first_seen_s = {version: self._first_seen_s.get(version, now_s) for version in new}
        self._settled = [(path, v) for v, path in new.items() if now_s - self._first_seen_s[v] >= _SETTLE_S]
        self._settled.reverse()
        busy_s = 0 if new else time.monotonic() - now_s
        self._next_scan_s = time.monotonic() + max(_SETTLE_S, busy_s / _MAX_SCAN_SHARE)

    def _take(self, path: Path, version: str) -> Shot | None:
        try:
            frame = read_frame(path)
        except InputError as error:
            if time.monotonic() - self._first_seen_s[version] < _GIVE_UP_S:
                return None
            self._in_hand = version
            raise BadFrameError(str(error)) from error
        if _version(path) != version:
            return None
        self._in_hand = version
        return Shot(frame.grey, frame.source, None, photograph=frame)

    def acknowledge(self) -> None:
        """The last photograph has been kept. Until then, a crash repeats it instead of losing it."""
        if self._in_hand:
            self._taken.add(self._in_hand)
            with suppress(OSError), self._ledger.open("a") as ledger:  # a full disk only risks a repeat
                print(self._in_hand, file=ledger)
            self._in_hand = None


def _version(path: Path) -> str | None:
    try:
        status = path.stat()
    except OSError:
        return None
    identity = f"{path.absolute()} {status.st_size} {status.st_mtime_ns}"
    return hashlib.blake2b(os.fsencode(identity), digest_size=12).hexdigest()


open_driver = Folder
