"""The [mqtt] table: the broker, and how to prove who we are to it."""

from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, ConfigDict, Field, model_validator

from edge.config.section import Section

DEFAULT_PORTS = {"mqtt": 1883, "mqtts": 8883}


def _canonical(url: str) -> str:
    """One spelling per broker, as waiting messages are filed under it. No error repeats the URL."""
    if "@" in url:
        raise ValueError("a URL may not hold a login: set mqtt.username and mqtt.password_file")
    wrong_form = ValueError("a broker's URL is mqtt://HOST:PORT, or mqtts://HOST:PORT for TLS")
    try:
        parts = urlsplit(url.strip())
        host, port = parts.hostname, parts.port
    except ValueError:
        raise wrong_form from None
    if parts.scheme not in DEFAULT_PORTS or not host or port == 0 or parts.path.strip("/") or parts.query:
        raise wrong_form
    host = f"[{host}]" if ":" in host else host
    return f"{parts.scheme}://{host}:{port or DEFAULT_PORTS[parts.scheme]}"


BrokerUrl = Annotated[str, AfterValidator(_canonical)]


class MqttSettings(Section):
    model_config = ConfigDict(hide_input_in_errors=True)

    url: BrokerUrl | None = None
    former_urls: tuple[BrokerUrl, ...] = ()  # messages waiting for these go to `url` instead
    protocol: Literal["5", "3.1.1"] = "5"
    username: str | None = None
    # Under systemd, a relative path in these four names a credential.
    password_file: Path | None = None
    ca_file: Path | None = None  # the system's authorities if absent
    certificate_file: Path | None = None
    key_file: Path | None = None
    commands: bool = False
    keepalive_s: int = Field(default=30, ge=1, le=3600)
    linger_s: float = Field(default=4, ge=0)  # how long a run that ends waits for delivery

    @model_validator(mode="after")
    def _complete(self) -> "MqttSettings":
        if self.password_file and not self.username:
            raise ValueError("mqtt.password_file needs mqtt.username")
        if self.key_file and not self.certificate_file:
            raise ValueError("mqtt.key_file needs mqtt.certificate_file")
        if (self.ca_file or self.certificate_file) and self.url and self.url.startswith("mqtt://"):
            raise ValueError("certificates are set, but mqtt:// does not use TLS: write mqtts://")
        return self
