"""Simulated streams for the sensor's tests, and a loop that feeds one to a sensor."""

from functools import cache

import numpy as np

import fuzzycore as fz

INPUTS = ["exit_temp", "travel_time"]


@cache
def mill(grey=False):
    """A model fitted to 400 simulated bars, and the next 2,000 as a table."""
    bars = fz.datasets.hot_strip_mill(2400, random_state=5)
    model = fz.FuzzyRegressor(n_rules=4, max_epochs=5, random_state=0)
    model = fz.GreyBoxRegressor(model) if grey else model
    model.fit(bars[INPUTS + ["model_estimate"] * grey][:400], bars["entry_temp"][:400])
    return model, bars[400:].reset_index(drop=True)


def mill_arrays(grey=False, count=2000):
    model, bars = mill(grey)
    X = bars[list(model.predictor_.columns)].to_numpy(copy=True)
    return model, X[:count], bars["entry_temp"].to_numpy(copy=True)[:count]


def feed(sensor, X, y, delay=1, groups=None, times=None, rows=None):
    """(rows, 3): each value, low and high. Row t - delay is observed just before row t."""
    found = []
    for t in rows or range(len(X)):
        if t >= delay:
            sensor.observe(t - delay, y[t - delay])
        group, time = (None if one is None else one[t] for one in (groups, times))
        found.append(sensor.estimate(X[t], key=t, group=group, time=time)[:3])
    return np.array(found)


def trained(grey=False, count=300, **settings):
    """A sensor that has been told of `count` bars, with none pending, and the bars after them."""
    model, X, y = mill_arrays(grey)
    sensor = fz.SoftSensor(model, **settings)
    feed(sensor, X[:count], y)
    sensor.observe(count - 1, y[count - 1])
    return sensor, X[count:], y[count:]


def same_state(one, other):
    np.testing.assert_equal(one.state, other.state)
