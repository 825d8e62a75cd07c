"""The service against a real OPC UA server on loopback."""

import asyncio
import math
from datetime import UTC, datetime, timedelta

import pytest
from asyncua import ua
from asyncua.crypto.permission_rules import User, UserRole

import fuzzycore as fz
from fuzzycore.service.demo import TAGS, free_url, plant_server
from services import Service, configure
from streams import mill_arrays

pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::DeprecationWarning")

START = TAGS | {"exit_temp": 1130.0, "travel_time": 18.5, "entry_temp": 1000.0}
LINK = """[opcua]
url = "{}"
{}
[sensors.mill.opcua]
period = 0.05
measurement = "ns=2;s=entry_temp"
{}
inputs = {{ exit_temp = "ns=2;s=exit_temp", travel_time = "ns=2;s=travel_time" }}
[sensors.mill.opcua.outputs]
estimate = "ns=2;s=estimate"
status = "ns=2;s=status"
heartbeat = "ns=2;s=heartbeat"
"""
TRIGGER = 'trigger = "ns=2;s=bar"\nmeasurement_key = "ns=2;s=measured_bar"'


async def until(node, holds):
    """The tag's first value, with its quality, for which that holds."""
    async with asyncio.timeout(30):
        while not holds((found := await node.read_data_value(False)).Value.Value):
            await asyncio.sleep(0.02)
    return found


async def health(service, holds):
    async with asyncio.timeout(30):
        while not holds(found := (await asyncio.to_thread(service, "health"))[1]):
            await asyncio.sleep(0.02)
    return found


async def stop(service):
    await asyncio.to_thread(service.__exit__)


def test_quality_source_time_and_a_server_that_restarts(tmp_path):
    url, expected = free_url(), fz.SoftSensor(mill_arrays()[0]).estimate([1130, 18.5]).value
    config = configure(tmp_path, more=LINK.format(url, 'security = "None"', ""))

    async def plant(service):
        server, nodes = await plant_server(url, START)
        async with server:
            await until(nodes["status"], "ok".__eq__)
            assert (await until(nodes["estimate"], expected.__eq__)).StatusCode.is_good()
            old = datetime.now(UTC) - timedelta(minutes=5)
            for spoiled in (
                {"StatusCode": ua.StatusCode(ua.StatusCodes.Uncertain)},
                {"SourceTimestamp": old},
            ):
                await nodes["travel_time"].write_value(ua.DataValue(ua.Variant(17.0), **spoiled))
                await until(nodes["status"], lambda text: text.startswith("travel_time is missing"))
                found = await nodes["estimate"].read_data_value(False)
                assert found.StatusCode.value == ua.StatusCodes.Uncertain
                await nodes["travel_time"].write_value(18.5)
                await until(nodes["status"], "ok".__eq__)
            await nodes["entry_temp"].write_value(expected + 2)
            await until(nodes["estimate"], lambda value: value > expected + 0.1)
            assert await nodes["low"].read_value() == 0  # the configuration does not name it
        await health(service, lambda own: any("link to" in text for text in own["alarms"]))

        server, nodes = await plant_server(url, START | {"entry_temp": expected + 2})
        async with server:
            await until(nodes["heartbeat"], bool)
            assert (await health(service, lambda own: not own["alarms"]))["outcomes"][
                "learned"
            ] == 1
            await stop(service)
            assert await nodes["status"].read_value() == "stopped"
            assert not (await nodes["estimate"].read_data_value(False)).StatusCode.is_good()

    with Service(config) as service:
        asyncio.run(plant(service))
    assert service.process.returncode == 0


class OneUser:
    def get_user(self, iserver, username=None, password=None, certificate=None):
        return User(UserRole.User) if (username, password) == ("mill", "secret") else None


def test_a_trigger_over_an_encrypted_session_with_a_password(tmp_path, certificate, monkeypatch):
    url, (own, key) = free_url(), certificate("server", "urn:freeopcua:python:server")
    certificate("client")
    monkeypatch.setenv("MILL_USER", "mill")
    monkeypatch.setenv("MILL_PASSWORD", "secret")
    security = 'certificate = "client.pem"\nprivate_key = "client_key.pem"\n'
    security += 'server_certificate = "server.pem"\n'
    security += 'username_env = "MILL_USER"\npassword_env = "MILL_PASSWORD"'
    config = configure(tmp_path, more=LINK.format(url, security, TRIGGER))

    async def plant(service):
        server, nodes = await plant_server(url, START, user_manager=OneUser())
        server.set_security_policy([ua.SecurityPolicyType.Basic256Sha256_SignAndEncrypt])
        await server.load_certificate(own)
        await server.load_private_key(key)
        async with server:
            await until(nodes["heartbeat"], bool)
            assert await nodes["status"].read_value() == "waiting for a sample"
            await nodes["bar"].write_value(41)
            value = (
                await until(nodes["estimate"], lambda own: own and math.isfinite(own))
            ).Value.Value
            await nodes["entry_temp"].write_value(value + 1)
            await nodes["measured_bar"].write_value(41)
            await health(service, lambda own: own["outcomes"]["learned"])
            record = (await asyncio.to_thread(service, "explain?key=41"))[1]
            assert (record["value"], record["measured"]) == (value, value + 1)
            await nodes["bar"].write_value(
                ua.DataValue(ua.Variant(41), ua.StatusCode(ua.StatusCodes.Uncertain))
            )
            await until(nodes["status"], "the trigger is not good".__eq__)
            await nodes["bar"].write_value(41)
            await until(nodes["status"], "waiting for a sample".__eq__)
            for number in (42, 43, 42):  # as a counter that comes round
                await nodes["bar"].write_value(number)
                beat = await nodes["heartbeat"].read_value()
                await until(nodes["heartbeat"], (beat + 2).__le__)
            assert (
                'samples_total{sensor="mill"} 4.0'
                in (await asyncio.to_thread(service, "/metrics"))[1]
            )
            await stop(service)

    with Service(config) as service:
        asyncio.run(plant(service))
