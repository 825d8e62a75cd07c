"""The service over real HTTP on loopback."""

import os
import sqlite3
import ssl
import threading
from contextlib import closing
from http.client import HTTPException

import numpy as np
import pytest

import fuzzycore as fz
from services import Service, configure
from streams import mill_arrays

ROW = {"exit_temp": 1130, "travel_time": 18.5}
KILLS = int(os.environ.get("FUZZYCORE_KILLS", 3))


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    folder = tmp_path_factory.mktemp("service")
    config, (_, X, y) = configure(folder, "max_body = 5000\nmax_rows = 20"), mill_arrays(count=99)
    new = fz.FuzzyRegressor(solver="lm", n_rules=1).fit(dict(zip(ROW, X.T, strict=True)), y)
    for path in ("models/new.fz", "outside.fz"):
        fz.save(new, folder / path)
    (folder / "models/link.fz").symlink_to(folder / "outside.fz")
    with Service(config) as running:
        yield running


def test_estimate_observe_explain_shadow_and_promote(service):
    expected = fz.SoftSensor(mill_arrays()[0]).estimate(ROW)
    assert list(service("estimate", {"inputs": ROW, "key": 7})[1].values()) == list(expected[:4])
    assert (
        "is missing"
        in service("estimate", {"inputs": {"exit_temp": "Bad"}, "key": "a/b"})[1]["status"]
    )
    old, shadow = service("health")[1]["model"], service("shadow", {"model": "new.fz"})[1]["shadow"]
    assert service("promote", {"model": "other"})[0] == 409
    for _ in range(2):
        assert service("promote", {"model": shadow["model"]})[1]["shadow"]["model"] == old
    outcomes = [
        service("observe", {"key": key, "value": 1085})[1]["outcome"] for key in ("7", 7, 8)
    ]
    assert outcomes == ["learned", "repeated", "unknown"]
    record = service("explain?key=7")[1]
    assert (record["value"], record["model"], record["measured"]) == (expected.value, old, 1085)
    assert record["rules"]["rules"][0]["text"].startswith("if ")
    assert [own["key"] for own in service("recent")[1]["estimates"]] == ["7", "a/b"]
    assert (
        'fuzzycore_measurements_total{outcome="learned",sensor="mill"} 1.0'
        in service("/metrics")[1]
    )
    assert service("promote", {"model": old})[1]["model"] == old


def test_a_batch_and_the_description(service):
    rows, model = [ROW, ROW | {"exit_temp": 1400}], mill_arrays()[0]
    found = service("predict", {"rows": rows})[1]
    assert found["prediction"] == model.predict([[*row.values()] for row in rows]).tolist()
    assert found["outside"] == [False, True]
    assert "/sensors/{name}/observe" in service("/openapi.json")[1]["paths"]


@pytest.mark.parametrize(
    ("path", "body", "headers", "status", "message"),
    [
        (
            "observe",
            {"key": 1, "value": 1},
            {"Origin": "http://other.example"},
            403,
            "another site",
        ),
        ("observe", {"key": 1, "value": 1}, {"Origin": "null"}, 403, "another site"),
        (
            "observe",
            {"key": 1, "value": 1},
            {"Content_Type": "text/plain"},
            415,
            "application/json",
        ),
        ("health", None, {"Host": "other.example"}, 403, "only to a loopback address"),
        ("estimate", b"", {"Content_Length": "999999999"}, 413, "limit of 5,000 bytes"),
        ("estimate", [b" " * 6000], {}, 413, "limit of 5,000 bytes"),
        ("predict", {"rows": [ROW] * 21}, {}, 413, "at most 20 rows"),
        ("predict", {"rows": [{"exit_temp": 1130}]}, {}, 422, "travel_time"),
        ("shadow", {"model": "../outside.fz"}, {}, 422, "has no file"),
        ("shadow", {"model": "link.fz"}, {}, 422, "has no file"),
        ("estimate", {"inputs": {"speed": 1}}, {}, 422, "none of the inputs"),
        ("estimate", {"input": ROW}, {}, 422, "body.inputs"),
        ("estimate", {"inputs": ROW, "time": 1767225900000}, {}, 422, "seconds since 1970"),
        ("estimate", b"{", {}, 422, "JSON"),
        ("observe", {"value": 1}, {}, 422, "either the sample's key or its time"),
        ("explain?key=none", None, {}, 404, "no estimate with the key 'none'"),
        ("/sensors/other/health", None, {}, 404, "there is mill"),
    ],
)
def test_what_is_refused(service, path, body, headers, status, message):
    found, answer = service(path, body, **headers)
    assert found == status
    assert message in answer["detail"]


def test_a_token_and_tls_and_a_clean_stop(tmp_path, certificate, monkeypatch):
    monkeypatch.setenv("MILL_TOKEN", token := "a-token-of-some-length")
    context = ssl.create_default_context(cafile=certificate("web")[0])
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    config = configure(
        tmp_path, 'token_env = "MILL_TOKEN"\ncertificate = "web.pem"\nprivate_key = "web_key.pem"'
    )
    with Service(config, token=token, context=context) as service:
        assert (
            service("estimate", {"inputs": ROW, "key": 1})[0]
            == service("/", Authorization="")[0]
            == 200
        )
        for path in ("health", "/metrics", "/openapi.json"):
            assert service(path, Authorization="Bearer wrong")[0] == 401
    assert service.process.returncode == 0
    assert fz.load(tmp_path / "state/mill.fz").health().pending == 1


def test_an_acknowledged_measurement_is_neither_lost_nor_learned_twice_after_a_kill(tmp_path):
    config, (_, X, y), rng = configure(tmp_path), mill_arrays(), np.random.default_rng(0)
    key, is_estimated = 0, False
    for kill in range(KILLS + 1):
        with Service(config) as service:
            service("health")
            if kill < KILLS:
                threading.Timer(rng.uniform(0.02, 0.3), service.process.kill).start()
            last = key + 3 if kill == KILLS else np.inf
            try:
                while key < last:
                    sample = {"inputs": dict(zip(ROW, X[key % 2000], strict=True)), "key": key}
                    is_estimated = is_estimated or service("estimate", sample)
                    outcome = service("observe", {"key": key, "value": y[key % 2000]})[1]["outcome"]
                    key, is_estimated = key + (outcome != "unknown"), False
                outcomes = service("health")[1]["outcomes"]
            except (OSError, HTTPException):
                assert kill < KILLS
    with closing(sqlite3.connect(tmp_path / "state/mill.db")) as database:
        taken = "SELECT key FROM measurements WHERE outcome NOT IN ('repeated', 'unknown')"
        assert [own for (own,) in database.execute(taken)] == [f'"{at}"' for at in range(key)]
    assert sum(outcomes.values()) - outcomes["repeated"] - outcomes["unknown"] == key > 3
