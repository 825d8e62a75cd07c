"""The sensors' health, for Prometheus."""

import math
from collections.abc import Iterable, Iterator

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from .sensors import ServedSensor

GAUGES = {
    "rmse": "Of the estimates, over the last 200 measurements",
    "bias": "Their mean error",
    "coverage": "The share of those measurements within their intervals",
    "model_rmse": "Of the model without adaptation",
    "shadow_rmse": "Of any shadow's estimates",
    "pending": "Keys that wait for a measurement",
    "alarms": "Alarms that are raised",
}


class SensorCollector(Collector):
    def __init__(self, served: Iterable[ServedSensor]) -> None:
        self.served = list(served)

    def collect(self) -> Iterator[Metric]:
        gauges = {
            name: GaugeMetricFamily(f"fuzzycore_{name}", text, labels=["sensor"])
            for name, text in GAUGES.items()
        }
        samples = CounterMetricFamily(
            "fuzzycore_samples", "Estimated with a key", labels=["sensor"]
        )
        outcomes = CounterMetricFamily(
            "fuzzycore_measurements", "By outcome", labels=["sensor", "outcome"]
        )
        for own in self.served:
            health = own.health()
            health |= {
                "alarms": len(health["alarms"]),
                "shadow_rmse": (health["shadow"] or {}).get("rmse"),
            }
            for name, gauge in gauges.items():
                gauge.add_metric([own.name], math.nan if health[name] is None else health[name])
            samples.add_metric([own.name], own.sensor._keys.row)
            for outcome, count in health["outcomes"].items():
                outcomes.add_metric([own.name, outcome], count)
        yield from (*gauges.values(), samples, outcomes)
