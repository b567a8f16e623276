"""Prints every alert: python subscriber.py HOST PORT"""

import json
import sys

from paho.mqtt import subscribe


def show(client, userdata, message):
    alert = json.loads(message.payload)
    print(alert["device"], alert["frame"], alert["text"], flush=True)


subscribe.callback(show, "edge/+/alert", qos=1, hostname=sys.argv[1], port=int(sys.argv[2]))
