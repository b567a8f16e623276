"""Where the broker is, and how we prove who we are to it."""

import os
import ssl
from pathlib import Path

from edge.config.mqtt import MqttSettings
from edge.errors import UsageError


class Broker:
    """A broker's address and our credentials for it, read and checked once."""

    def __init__(self, settings: MqttSettings) -> None:
        if settings.url is None:
            raise UsageError("no broker is configured: give --mqtt, or set mqtt.url")
        self.url = settings.url
        self.settings = settings
        self.password = _read_password(settings.password_file) if settings.password_file else None
        self.tls = _tls_context(settings) if self.url.startswith("mqtts") else None


def _credential(path: Path) -> Path:
    return Path(os.environ.get("CREDENTIALS_DIRECTORY", "")) / path


def _read_password(path: Path) -> str:
    try:
        password = _credential(path).read_text(encoding="utf-8-sig").strip()
    except OSError as error:
        raise UsageError(f"mqtt.password_file {error.filename}: {error.strerror}") from None
    except UnicodeError:
        raise UsageError(f"mqtt.password_file {path} is not UTF-8 text") from None
    if not password:
        raise UsageError(f"mqtt.password_file {path} is empty")
    return password


def _tls_context(settings: MqttSettings) -> ssl.SSLContext:
    ca_file, certificate_file, key_file = (
        path and _credential(path)
        for path in (settings.ca_file, settings.certificate_file, settings.key_file)
    )
    try:
        context = ssl.create_default_context(cafile=ca_file)
    except OSError as error:
        raise UsageError(f"mqtt.ca_file {ca_file} cannot be used: {error}") from error
    try:
        if certificate_file:
            context.load_cert_chain(certificate_file, key_file, password="")  # never prompt for one
    except OSError as error:
        raise UsageError(
            f"mqtt.certificate_file {certificate_file} needs its matching, unencrypted key: {error}"
        ) from error
    return context
