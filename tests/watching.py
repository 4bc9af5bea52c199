"""Waiting for other processes, and asking a Prefect server what it knows."""

import base64
import json
import os
import time
import urllib.error
import urllib.request


def until(condition, seconds=120, pause=1):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(pause)
    return result


def call(access, path, body=None, **headers):
    headers = {
        "Authorization": "Basic " + base64.b64encode(access.password.encode()).decode()
    } | headers
    request = urllib.request.Request(
        access.url + path,
        json.dumps(body or {}).encode(),
        headers | {"Content-Type": "application/json"},
    )
    with urllib.request.urlopen(request) as reply:
        return json.load(reply), reply.headers


def unconfigured():
    return {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_API")}
