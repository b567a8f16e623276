import logging
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from edge.config import load_config
from edge.config.mqtt import MqttSettings
from edge.errors import InputError, UsageError
from edge.mqtt.connection import check_broker
from tests.rig import SMALL_SIM
from tests.scripted import column, log_frames, picture

EXAMPLE = Path(__file__).parents[2] / "deploy" / "mosquitto"
PASSWORD = "correct horse"


@pytest.fixture(scope="module")
def certs(tmp_path_factory):
    if not shutil.which("openssl"):
        pytest.skip("needs openssl")
    folder = tmp_path_factory.mktemp("certs")
    for name, address in {"broker": "127.0.0.1", "rig": "127.0.0.2"}.items():
        command = f"""openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN={name}
                      -addext subjectAltName=IP:{address} -keyout {name}.key -out {name}.crt"""
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    return folder


def serve_tls(broker, certs, name="broker", *more):
    broker.start(f"certfile {certs / name}.crt", f"keyfile {certs / name}.key", *more)
    return broker.url.replace("mqtt", "mqtts")


@pytest.fixture
def login(tmp_path, broker, certs, monkeypatch):
    """Runs the example config, and returns the settings of a device that may use it."""
    shutil.copytree(certs, tmp_path / "certs")
    shutil.copy(EXAMPLE / "edge.acl", tmp_path)
    subprocess.run(["mosquitto_passwd", "-c", "-b", tmp_path / "edge.passwords", "rig", PASSWORD], check=True)
    example = re.sub("listener .*", "", (EXAMPLE / "edge.conf").read_text())
    broker.start(example.replace("/etc/mosquitto", str(tmp_path)), f"persistence_location {tmp_path}/")
    (tmp_path / "certs" / "password").write_text(f"\ufeff{PASSWORD} \r\n\r\n", encoding="utf-8")
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path / "certs"))
    url = broker.url.replace("mqtt", "mqtts")
    return {"url": url, "username": "rig", "password_file": "password", "ca_file": "broker.crt"}


def test_the_example_broker_takes_a_device_s_own_messages_only(tmp_path, login, caplog):
    caplog.set_level(logging.DEBUG)
    data = tmp_path / "data"
    log_frames(data, [picture(1, crack_px=6)], mqtt=login)
    log_frames(data, [picture(2)], mqtt=login, device="other")
    assert column(data, "SELECT topic FROM outbox") == ["edge/other/map"]
    assert PASSWORD not in caplog.text
    assert PASSWORD.encode() not in (data / "log.db").read_bytes()


def test_a_device_not_named_as_its_login_is_told_what_to_check(rig, login):
    rig.configure(SMALL_SIM, "[mqtt]", *(f'{key} = "{value}"' for key, value in login.items()))
    assert rig.start("--camera", "sim", "--once", "--device", "other").wait(120) == 0
    assert "ACL lets this login publish under this device's name" in rig.said


def test_a_wrong_password_is_named_as_the_cause(tmp_path, login):
    (tmp_path / "certs" / "password").write_text("wrong")
    with pytest.raises(InputError, match=r"turned us away \(Not authorized\)"):
        check_broker(MqttSettings(**login))


@pytest.mark.parametrize(("shown", "trusted"), [("broker", None), ("broker", "rig.crt"), ("rig", "rig.crt")])
def test_a_broker_with_an_untrusted_or_misnamed_certificate_is_refused(broker, certs, shown, trusted):
    settings = MqttSettings(url=serve_tls(broker, certs, shown), ca_file=trusted and certs / trusted)
    with pytest.raises(InputError, match="certificate verify failed"):
        check_broker(settings)


def test_a_client_certificate_lets_a_device_in(tmp_path, broker, certs):
    url = serve_tls(broker, certs, "broker", f"cafile {certs}/rig.crt", "require_certificate true")
    settings = {"url": url, "ca_file": certs / "broker.crt"}
    with pytest.raises(InputError):
        check_broker(MqttSettings(**settings))
    settings |= {"certificate_file": certs / "rig.crt", "key_file": certs / "rig.key"}
    log_frames(tmp_path, [picture(1)], mqtt=settings)
    assert column(tmp_path, "SELECT id FROM outbox") == []


@pytest.mark.parametrize("url", ["mqtt://rig:s3cret@host", "mqtt://rig:s3cret", "http://host/?key=s3cret"])
def test_a_bad_url_is_refused_without_being_repeated(url):
    with pytest.raises(UsageError, match="URL") as refusal:
        load_config(None, {"mqtt.url": url})
    assert "s3cret" not in str(refusal.value)


def test_certificates_without_tls_are_refused():
    with pytest.raises(UsageError, match="mqtts://"):
        load_config(None, {"mqtt.url": "mqtt://host", "mqtt.ca_file": "ca.crt"})
