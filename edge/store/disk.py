"""What gives way as the disk fills. The results go last."""

import logging
import os
import shutil
import threading
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:  # reading a log need not wait for the config to load
    from edge.config.storage import StorageSettings

logger = logging.getLogger(__name__)

MB = 1_000_000
SMALL_DISK_BYTES = 10_000 * MB
RESERVE_NAME = "log.reserve"

Level = Literal["ok", "low", "dropping_clear_pictures", "dropping_all_pictures"]

NEWS: dict[Level, str] = {
    "ok": "there is room again, and every picture is kept",
    "low": "the disk is filling: pull the surveys, then free room with edge-survey prune",
    "dropping_clear_pictures": "the disk is nearly full: pictures of clear frames are NOT being kept",
    "dropping_all_pictures": "the disk is full: results are still logged, but NO pictures are being kept",
}


class Disk:
    def __init__(self, folder: Path, settings: "StorageSettings", *, hold_reserve: bool = False) -> None:
        self._folder = folder
        self._settings = settings
        self._hold_reserve = hold_reserve and hasattr(os, "posix_fallocate")
        self._level: Level = "ok"
        self._picture_bytes = 0
        self._lock = threading.Lock()
        total_bytes = shutil.disk_usage(folder).total
        self._bytes_per_mb = MB * min(1, total_bytes / SMALL_DISK_BYTES)

    @property
    def free_bytes(self) -> int:
        return shutil.disk_usage(self._folder).free

    @property
    def picture_room_bytes(self) -> int:
        """How much more can be written before any picture is dropped."""
        return max(0, self.free_bytes - int(self._settings.drop_clear_pictures_below_mb * self._bytes_per_mb))

    def level(self, picture_bytes: int = 0) -> Level:
        """The level after one more picture, of this size or the last one's. Says so when it changes."""
        with self._lock:
            self._picture_bytes = picture_bytes or self._picture_bytes
            free_bytes = self.free_bytes
            level = self._level_at(free_bytes - self._picture_bytes)
            if level != self._level:
                self._level = level
                logger.warning("%s has %d MB free; %s", self._folder, free_bytes // MB, NEWS[level])
            if self._hold_reserve:
                self._fill_reserve(free_bytes)
            return level

    def _level_at(self, free_bytes: int) -> Level:
        free_mb = free_bytes / self._bytes_per_mb
        if free_mb <= self._settings.drop_all_pictures_below_mb:
            return "dropping_all_pictures"
        if free_mb <= self._settings.drop_clear_pictures_below_mb:
            return "dropping_clear_pictures"
        return "low" if free_mb <= self._settings.warn_below_mb else "ok"

    def _fill_reserve(self, free_bytes: int) -> None:
        path = self._folder / RESERVE_NAME
        wanted_bytes = int(self._settings.reserve_mb * self._bytes_per_mb)
        missing_bytes = wanted_bytes - (path.stat().st_size if path.exists() else 0)
        if missing_bytes > 0 and self._level_at(free_bytes - missing_bytes) != "dropping_all_pictures":
            with suppress(OSError), path.open("ab") as reserve:  # the next call tries again
                os.posix_fallocate(reserve.fileno(), 0, wanted_bytes)


def release_reserve_if_full(folder: Path) -> bool:
    """Give the log the room that was held for it. True if that is worth another try."""
    reserve = folder / RESERVE_NAME
    if not reserve.exists() or shutil.disk_usage(folder).free > MB:
        return False
    reserve.unlink(missing_ok=True)
    logger.error("The disk of %s is completely full; the log is now using its reserve", folder)
    return True
