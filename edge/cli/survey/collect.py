"""edge-survey collect"""

import json
import signal
import threading
from pathlib import Path
from typing import Any

import click

from edge.cli.survey._shared import config_option, config_with, data_option, printable


@click.command()
@data_option
@config_option
@click.option("--mqtt", metavar="URL", help="The broker, as mqtt[s]://HOST:PORT. Default: the config's.")
@click.option("--json", "as_json", is_flag=True, help="Print each alert as a line of JSON.")
def command(data: Path | None, config_file: Path | None, mqtt: str | None, as_json: bool) -> None:
    """Log what a fleet publishes, and print its alerts. Runs until stopped."""
    from edge.mqtt.broker import Broker
    from edge.store.log import Log
    from edge.survey.collector import Collector

    config = config_with(config_file, {"data": data, "mqtt.url": mqtt})
    broker, stopping = Broker(config.mqtt), threading.Event()
    for stop_signal in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop_signal, lambda *_: stopping.set())
    describe = json.dumps if as_json else _alert_line
    with Log(config.data) as log:
        Collector(log, broker, config.severity.known, lambda alert: click.echo(describe(alert))).run(stopping)


def _alert_line(alert: dict[str, Any]) -> str:
    place = "".join(f" {key}={value}" for key, value in (alert["position"] or {}).items())
    what = alert["text"] + (" (simulated)" if alert["simulated"] else "")
    when = alert["captured_at"] or alert["logged_at"]
    return printable(f"{when} {alert['device']} {alert['survey']}: {what}; frame {alert['frame']}{place}")
