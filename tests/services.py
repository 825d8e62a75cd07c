"""Runs `fuzzycore serve` as a process on loopback, and talks HTTP to it."""

import json
import subprocess
import sys
import time
from http.client import HTTPConnection, HTTPSConnection
from urllib.parse import urlsplit

import fuzzycore as fz
from streams import mill_arrays

CONFIG = '[http]\nport = 0\n{http}\n[sensors.mill]\nmodel = "mill.fz"\n{more}'


def configure(folder, http="", more=""):
    (folder / "models").mkdir(exist_ok=True)
    fz.save(mill_arrays()[0], folder / "models/mill.fz")
    (folder / "service.toml").write_text(CONFIG.format(http=http, more=more))
    return folder / "service.toml"


class Service:
    def __init__(self, *arguments, token=None, context=None):
        command = [sys.executable, "-m", "fuzzycore", "serve", *map(str, arguments)]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.url = next(line for line in self.process.stdout if "Serving" in line).split()[-1]
        address = urlsplit(self.url).netloc
        self.headers = {"Content-Type": "application/json"}
        self.headers |= {"Authorization": f"Bearer {token}"} if token else {}
        self.connection = (
            HTTPSConnection(address, context=context, timeout=20)
            if context
            else HTTPConnection(address, timeout=20)
        )

    def __call__(self, path, body=None, **headers):
        """The status and the answer. A path without a leading / is one of the sensor "mill"."""
        path = path if path.startswith("/") else f"/sensors/mill/{path}"
        headers = self.headers | {name.replace("_", "-"): own for name, own in headers.items()}
        data = json.dumps(body) if isinstance(body, dict) else body
        try:
            self.connection.request("GET" if body is None else "POST", path, data, headers)
            response = self.connection.getresponse()
            text = response.read().decode()
        finally:
            self.connection.close()
        is_json = response.headers["content-type"] == "application/json"
        return response.status, json.loads(text) if is_json else text

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.process.terminate()
        self.process.communicate(timeout=30)


def eventually(condition, seconds=30):
    """The first true value that it gives."""
    end = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < end, "it did not come about"
        time.sleep(0.05)
    return found
