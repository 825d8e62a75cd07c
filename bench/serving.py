"""The figures in docs/service.md: python bench/serving.py [journal] [http] [memory]"""

import asyncio
import json
import logging
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import fuzzycore as fz

RATE, SECONDS, CONNECTIONS = 2000, 15, 32
X, Y = (own.tolist() for own in fz.datasets.hot_strip_mill(5000, return_X_y=True))
MODEL = fz.zoo.make("EWH IT3 NSFLS-1 (OLS-BP)", random_state=0).fit(X[:300], Y[:300])


def journal(folder):
    """The two sensors take turns, and the journal's thread is running for both."""
    with fz.SoftSensor(MODEL, journal=folder / "sensor.db") as recorded:
        sensors, times = {"without": fz.SoftSensor(MODEL), "with": recorded}, {}
        for key in range(30_000):
            for name, sensor in sensors.items():
                start = time.perf_counter()
                sensor.estimate(X[key % 5000], key)
                times.setdefault(name, []).append(time.perf_counter() - start)
                sensor.observe(key, Y[key % 5000])
    medians = {name: 1e6 * np.median(own) for name, own in times.items()}
    print(f"estimate: {medians['without']:.1f} µs without a journal, {medians['with']:.1f} with")


async def load(host, port):
    """Requests are due at a steady rate, and each one's time counts from when it was due."""
    latencies, start = [], time.perf_counter() + 0.5

    async def client(first):
        reader, writer = await asyncio.open_connection(host, port)
        for key in range(first, RATE * SECONDS, CONNECTIONS):
            await asyncio.sleep((due := start + key / RATE) - time.perf_counter())
            inputs = dict(zip(MODEL.predictor_.columns, X[key % 5000], strict=True))
            body = json.dumps({"inputs": inputs, "key": key})
            writer.write(
                f"POST /sensors/mill/estimate HTTP/1.1\r\nHost: {host}\r\nContent-Type: "
                f"application/json\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
            )
            assert (await reader.readuntil(b"}")).startswith(b"HTTP/1.1 200")
            latencies.append(time.perf_counter() - due)
        writer.close()

    await asyncio.gather(*map(client, range(CONNECTIONS)))
    return len(latencies) / (time.perf_counter() - start), 1e3 * np.quantile(latencies, [0.5, 0.99])


def http(folder):
    fz.save(MODEL, folder / "mill.fz")
    (folder / "s.toml").write_text('models = "."\nhttp.port = 0\nsensors.mill.model = "mill.fz"')
    command = [sys.executable, "-m", "fuzzycore", "serve", folder / "s.toml"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            host, port = process.stdout.readline().decode().split("/")[2].split(":")
            rate, (median, slow) = asyncio.run(load(host, port))
        finally:
            process.terminate()
    print(f"HTTP: {rate:,.0f} a second, median {median:.1f} ms, 99th percentile {slow:.1f} ms")


def memory(folder):
    files = {"checkpoint": folder / "sensor.fz", "journal": folder / "sensor.db"}
    with fz.SoftSensor(MODEL, max_records=400_000, **files) as sensor:
        start = time.perf_counter()
        for key in range(1, 1_000_001):
            sensor.estimate(X[key % 5000], key)
            sensor.observe(key, Y[key % 5000])
            if not key % 200_000:
                resident = int(Path("/proc/self/statm").read_text().split()[1]) * 4096
                size = files["journal"].stat().st_size
                print(f"{key:>9,} samples: {resident / 1e6:.0f} MB, journal {size / 1e6:.0f} MB")
        print(f"{1e6 / (time.perf_counter() - start):,.0f} a second", *sensor.health().alarms)


if __name__ == "__main__":
    logging.disable()
    parts = {part.__name__: part for part in (journal, http, memory)}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))
