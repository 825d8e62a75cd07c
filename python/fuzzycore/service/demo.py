"""`serve --demo`: the simulated mill as an OPC UA server on loopback, and a sensor for it."""

import asyncio
import math
import socket
import tempfile
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from itertools import count
from pathlib import Path
from typing import Any

from asyncua import Server, ua

from ..datasets import hot_strip_mill
from ..estimators.regressor import FuzzyRegressor
from ..formats.model_file import save
from .config import read_config
from .sensors import ServedSensor, load_model
from .server import serve, stop

INPUTS = ["exit_temp", "travel_time"]
TRAINING_BARS, BARS, DELAY, SECONDS_A_BAR = 300, 5000, 3, 0.5
TAGS = {"bar": 0, "measured_bar": 0, "heartbeat": 0, "product": "", "status": ""}
TAGS |= dict.fromkeys([*INPUTS, "entry_temp", "estimate", "low", "high"], 0.0)
CONFIG = """
models = "."
[http]
port = {port}
[opcua]
url = "{url}"
security = "None"
[sensors.mill]
model = "rules.fz"
[sensors.mill.opcua]
trigger = "ns=2;s=bar"
group = "ns=2;s=product"
measurement = "ns=2;s=entry_temp"
measurement_key = "ns=2;s=measured_bar"
inputs = {{ exit_temp = "ns=2;s=exit_temp", travel_time = "ns=2;s=travel_time" }}
[sensors.mill.opcua.outputs]
estimate = "ns=2;s=estimate"
low = "ns=2;s=low"
high = "ns=2;s=high"
status = "ns=2;s=status"
heartbeat = "ns=2;s=heartbeat"
"""


def free_url() -> str:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f"opc.tcp://127.0.0.1:{probe.getsockname()[1]}/"


async def plant_server(
    url: str, tags: dict[str, Any], **options: Any
) -> tuple[Server, dict[str, Any]]:
    """A server that has yet to be started, and its node "ns=2;s=NAME" for each of the tags."""
    server = Server(**options)
    await server.init()
    server.set_endpoint(url)
    server.set_security_policy([ua.SecurityPolicyType.NoSecurity])
    space, nodes = await server.register_namespace("urn:fuzzycore:simulated-mill"), {}
    for name, value in tags.items():
        nodes[name] = await server.nodes.objects.add_variable(f"ns={space};s={name}", name, value)
        await nodes[name].set_writable()
    return server, nodes


def run_demo(port: int, say: Callable[[str], object]) -> None:
    bars, url = hot_strip_mill(TRAINING_BARS + BARS), free_url()
    X, y = bars[INPUTS][:TRAINING_BARS], bars["entry_temp"][:TRAINING_BARS]
    later = bars[TRAINING_BARS:].to_dict("records")

    async def roll(nodes: dict[str, Any]) -> None:
        for number in count(1):
            await asyncio.sleep(SECONDS_A_BAR)
            bar = later[number % BARS]
            values = {name: bar[name] for name in (*INPUTS, "product")} | {"bar": number}
            if number > DELAY:
                values["entry_temp"] = later[(number - DELAY) % BARS]["entry_temp"]
                values["measured_bar"] = number - DELAY
            for name, value in values.items():
                await nodes[name].write_value(value)

    @asynccontextmanager
    async def mill(served: dict[str, ServedSensor]) -> AsyncIterator[None]:
        served["mill"].sensor.shadow(load_model(folder, "type3.fz"))
        server, nodes = await plant_server(url, TAGS | {"entry_temp": math.nan})
        async with server:
            rolling = asyncio.create_task(roll(nodes))
            yield
            await stop(rolling)

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        models: dict[str, Any] = {
            "rules": {"readable": True, "max_epochs": 10},
            "type3": {"kind": "it3"},
        }
        for stem, settings in models.items():
            save(FuzzyRegressor(random_state=0, **settings).fit(X, y), folder / f"{stem}.fz")
        (folder / "demo.toml").write_text(CONFIG.format(port=port, url=url))
        say(f"A simulated mill is on {url}")
        serve(read_config(folder / "demo.toml"), lambda page: say(f"Serving {page}"), mill)
