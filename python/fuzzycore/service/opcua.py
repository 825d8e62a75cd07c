"""One sensor's OPC UA client: it polls the tags, and writes the estimate back."""

import asyncio
import logging
import math
import os
import time
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from asyncua import Client, ua
from asyncua.crypto import security_policies

from ..model.encoding import label
from .config import Server, Tags
from .sensors import ServedSensor

log = logging.getLogger("fuzzycore.opcua")

SERVER_TIME = "i=2258"
PERIOD, TRIGGER_PERIOD = 1.0, 0.1  # seconds between polls, unless the model or the file says
LEAST_AGE, AGE_PERIODS = 60.0, 10  # a reading is stale after both, unless the file says
FIRST_WAIT, LONGEST_WAIT = 0.25, 10.0  # seconds before connecting again
CLOCK_TOLERANCE = 2.0  # seconds
HEARTBEATS = 30_000  # it counts up to this and starts again, so that it fits any tag of 16 bits
WAITING = "waiting for a sample"
CODES = ua.StatusCodes


class Link:
    def __init__(self, served: ServedSensor, server: Server, tags: Tags) -> None:
        self.served, self.sensor, self.server, self.tags = served, served.sensor, server, tags
        self.trigger: Any = None  # as last read
        self.measurement: Any = None
        self.skew, self.has_trigger = 0.0, True  # the first is the server's clock less ours
        self.beats, self.takes_quality = 0, True
        self.types: dict[str, ua.VariantType] = {}
        served.link_alarm = f"not yet connected to {server.url}"

    @property
    def period(self) -> float:
        sampling = self.sensor.model.sampling
        usual = TRIGGER_PERIOD if self.tags.trigger else sampling.period if sampling else PERIOD
        return self.tags.period or usual

    async def run(self) -> None:
        """Until it is cancelled. Whatever fails, it connects again."""
        wait = FIRST_WAIT
        while True:
            try:
                async with await self._client() as client:
                    await self._poll(client)
            except Exception as error:
                cause = str(error) or type(error).__name__
                wait = min(2 * wait, LONGEST_WAIT) if self.served.link_alarm else FIRST_WAIT
                if type(error) is not ValueError:  # which names a tag that is unfit
                    cause = f"the link to {self.server.url} failed: {cause}"
                self._set_alarm(f"no estimates, as {cause}")
                await asyncio.sleep(wait)

    def _set_alarm(self, text: str | None) -> None:
        if text != self.served.link_alarm:
            log.log(
                logging.ERROR if text else logging.INFO,
                "%s: %s",
                self.served.name,
                text or "connected",
            )
        self.served.link_alarm = text

    async def _client(self) -> Client:
        own = self.server
        client = Client(own.url, own.timeout)
        client.application_uri, client.session_timeout = own.application_uri, 60_000
        if own.username_env and own.password_env:
            client.set_user(os.environ[own.username_env])
            client.set_password(os.environ[own.password_env])
        if own.security != "None":
            await client.set_security(
                getattr(security_policies, f"SecurityPolicy{own.policy}"),
                str(own.certificate),
                str(own.private_key),
                server_certificate=str(own.server_certificate),
                mode=ua.MessageSecurityMode[own.security],
            )
        return client

    async def _poll(self, client: Client) -> None:
        for name, tag in self.tags.written.items():
            try:
                self.types[name] = await client.get_node(tag).read_data_type_as_variant_type()
            except ua.UaStatusCodeError as error:
                raise ValueError(f"outputs.{name}, {tag}: {error}") from None
        tags, due = [SERVER_TIME, *self.tags.read], time.monotonic()
        nodes = list(map(client.get_node, tags))
        try:
            self.trigger = None
            await self._withdraw(client, WAITING)
            while True:
                values = dict(zip(tags, await client.read_attributes(nodes), strict=True))
                await self._step(client, values)
                due = max(due + self.period, time.monotonic())
                await asyncio.sleep(due - time.monotonic())
        except asyncio.CancelledError:
            with suppress(Exception):
                await self._withdraw(client, "stopped")
            raise

    async def _step(self, client: Client, values: dict[str, ua.DataValue]) -> None:
        tags, now = self.tags, self._server_time(values[SERVER_TIME])
        unknown = [
            tag
            for tag, own in values.items()
            if _code(own)
            in (CODES.BadNodeIdUnknown, CODES.BadUserAccessDenied, CODES.BadNotReadable)
        ]
        alarm = f"the server has no readable tag {unknown[0]}" if unknown else None
        had_trigger, self.has_trigger = (
            self.has_trigger,
            not tags.trigger or _good(values[tags.trigger]) is not None,
        )
        if self.has_trigger and not had_trigger:
            await self._withdraw(client, WAITING)
        if not self.has_trigger:
            alarm = alarm or f"no estimates, as the trigger {tags.trigger} is not good"
            await self._withdraw(client, "the trigger is not good")
        elif key := self._new_key(values, now):
            group = tags.group and _good(values[tags.group])
            inputs = {
                name: self._reading(name, values[tag], now) for name, tag in tags.inputs.items()
            }
            self.sensor._expire(key)  # a counter may come round again
            found = self.sensor.estimate(inputs, key, group, now)
            code = CODES.Good if found.status == "ok" else CODES.Uncertain
            results = {"estimate": found.value, "low": found.low, "high": found.high}
            if not all(map(math.isfinite, results.values())):
                code = CODES.BadWaitingForInitialData
            await self._write(client, results, code, status=found.status)
        if tags.measurement:
            self._take_measurement(values, now)
        self.beats = self.beats % HEARTBEATS + 1
        await self._write(client, {}, CODES.Good, heartbeat=self.beats)
        self._set_alarm(alarm)

    def _server_time(self, own: ua.DataValue) -> float:
        """A server's clock tag may tick only once a second, so it only corrects ours."""
        now = time.time()
        if abs((skew := (_seconds(_good(own)) or now) - now) - self.skew) > CLOCK_TOLERANCE:
            self.skew = skew
        return now + self.skew

    def _new_key(self, values: dict[str, ua.DataValue], now: float) -> str | None:
        """A trigger's first value in a session may be old or reset, and so is not a sample."""
        stamp = datetime.fromtimestamp(now, UTC).isoformat(timespec="milliseconds")
        if not self.tags.trigger:
            return stamp
        before, self.trigger = self.trigger, _good(values[self.tags.trigger])
        if before is None or self.trigger == before or self.trigger is False:
            return None
        return stamp if self.trigger is True else label(self.trigger)

    def _reading(self, name: str, own: ua.DataValue, now: float) -> Any:
        """None if it is not good or is stale, which the sensor then reports as missing."""
        most = self.tags.max_age or max(LEAST_AGE, AGE_PERIODS * self.period)
        is_stale = name not in self.tags.steady and now - (_source_time(own) or now) > most
        return None if is_stale else _good(own)

    def _take_measurement(self, values: dict[str, ua.DataValue], now: float) -> None:
        """Only a new value is a new measurement, as a server may stamp an old one afresh."""
        tags, own = self.tags, values[self.tags.measurement or ""]
        key = tags.measurement_key and label(_good(values[tags.measurement_key]))
        value = _good(own)
        if value is None or value != value or (tags.measurement_key and not key):
            return
        before, self.measurement = self.measurement, key or value
        if key and key != before:
            self.sensor.observe(key, value)
        elif not key and before not in (None, value):
            self.sensor.observe_at((_source_time(own) or now) - tags.measurement_delay, value)

    async def _withdraw(self, client: Client, status: str) -> None:
        nothing = dict.fromkeys(("estimate", "low", "high"), math.nan)
        await self._write(client, nothing, CODES.BadWaitingForInitialData, status=status)

    async def _write(
        self, client: Client, numbers: dict[str, float], code: int, **others: Any
    ) -> None:
        """The `numbers` get the quality `code`, if the server takes one."""
        given = {k: v for k, v in ({**others, **numbers}).items() if k in self.types}
        nodes, values = [client.get_node(self.tags.written[name]).nodeid for name in given], []
        for name, value in given.items():
            quality = code if name in numbers and self.takes_quality else CODES.Good
            values.append(
                ua.DataValue(
                    _variant(name, value, self.types[name]), ua.StatusCode(ua.UInt32(quality))
                )
            )
        results = (
            await client.uaclient.write_attributes(nodes, values, ua.AttributeIds.Value)
            if given
            else []
        )
        if self.takes_quality and CODES.BadWriteNotSupported in [own.value for own in results]:
            self.takes_quality = False
            return await self._write(client, numbers, code, **others)
        for name, result in zip(given, results, strict=True):
            if not result.is_good():
                raise ValueError(f"outputs.{name} cannot be written: {result.name}")


def _variant(name: str, value: Any, kind: ua.VariantType) -> ua.Variant:
    """A status that is no text is 1 for "ok" and else 0, and a Boolean heartbeat toggles."""
    if kind is ua.VariantType.String:
        return ua.Variant(str(value), kind)
    value = value == "ok" if name == "status" else value
    if kind in (ua.VariantType.Float, ua.VariantType.Double):
        return ua.Variant(float(value), kind)
    if name not in ("status", "heartbeat"):
        raise ValueError(f"outputs.{name} must be a Float or a Double, not {kind.name}")
    return ua.Variant(bool(value % 2) if kind is ua.VariantType.Boolean else int(value), kind)


def _code(own: ua.DataValue) -> int:
    return own.StatusCode.value if own.StatusCode else CODES.Good


def _good(own: ua.DataValue) -> Any:
    """The value, or None if its quality is uncertain or bad."""
    return own.Value.Value if own.Value is not None and not _code(own) >> 30 else None


def _source_time(own: ua.DataValue) -> float | None:
    return _seconds(own.SourceTimestamp)


def _seconds(stamp: datetime | None) -> float | None:
    return stamp and stamp.replace(tzinfo=stamp.tzinfo or UTC).timestamp()  # type: ignore[return-value]
