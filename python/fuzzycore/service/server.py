"""Runs the sensors, their OPC UA links and the HTTP server, until a signal ends them."""

import asyncio
import signal
import socket
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, ExitStack

import uvicorn

from .config import Config
from .http import make_app
from .opcua import Link
from .sensors import ServedSensor, open_sensors

Companion = Callable[[dict[str, ServedSensor]], AbstractAsyncContextManager[None]]
GRACE = 5  # seconds, for requests that are under way


def serve(config: Config, announce: Callable[[str], object], *others: Companion) -> None:
    """`announce` is given the page's address. The service runs within the `others`."""
    http = config.http
    with ExitStack() as stack:
        try:
            family = socket.AF_INET6 if ":" in http.host else socket.AF_INET
            listener = stack.enter_context(
                socket.create_server((http.host, http.port), family=family)
            )
        except OSError as error:
            raise ValueError(f"http.host and http.port: {error.strerror}") from None
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        served = open_sensors(config, stack)
        settings = uvicorn.Config(
            make_app(config, served),
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            ssl_certfile=http.certificate,
            ssl_keyfile=http.private_key,
            timeout_graceful_shutdown=GRACE,
        )
        try:
            settings.load()
        except OSError as error:
            raise ValueError(f"http.certificate and http.private_key: {error}") from None
        server = uvicorn.Server(settings)
        for number in (signal.SIGINT, signal.SIGTERM):  # uvicorn passes them on when it has stopped
            before = signal.signal(number, lambda *_: setattr(server, "should_exit", True))
            stack.callback(signal.signal, number, before)
        host = f"[{http.host}]" if ":" in http.host else http.host
        announce(f"http{'s' * bool(http.certificate)}://{host}:{listener.getsockname()[1]}/")
        asyncio.run(_run(config, served, server, listener, others))


async def _run(
    config: Config,
    served: dict[str, ServedSensor],
    server: uvicorn.Server,
    listener: socket.socket,
    others: tuple[Companion, ...],
) -> None:
    async with AsyncExitStack() as stack:
        for other in others:
            await stack.enter_async_context(other(served))
        for name, own in config.sensors.items():
            if own.opcua and config.opcua:
                link = Link(served[name], config.opcua, own.opcua)
                stack.push_async_callback(stop, asyncio.create_task(link.run()))
        await server.serve([listener])


async def stop(task: asyncio.Task[None]) -> None:
    task.cancel()
    await asyncio.wait([task], timeout=GRACE)
