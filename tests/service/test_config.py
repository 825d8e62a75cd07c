"""A mistake in the configuration names its key, and nothing is served."""

import pytest

from services import configure

SERVER = '[opcua]\nurl = "opc.tcp://127.0.0.1:1/"\n'
OPEN = f'{SERVER}security = "None"\n'
TAGS = '[sensors.mill.opcua]\ninputs = { exit_temp = "ns=2;s=a", travel_time = "ns=2;s=b" }\n'


@pytest.mark.parametrize(
    ("http", "more", "message"),
    [
        ('hots = "localhost"', "", "http.hots: there is no such key"),
        ('host = "0.0.0.0"', "", "http: host '0.0.0.0' is not loopback, so it needs token_env"),
        (
            'token_env = "NO_SUCH_TOKEN"',
            "",
            "http.token_env: the environment variable NO_SUCH_TOKEN",
        ),
        ('token_env = "SHORT"', "", "16 characters or more"),
        ('certificate = "none.pem"', "", "http.certificate: "),
        ('certificate = "service.toml"\nprivate_key = "service.toml"', "", "http.certificate and"),
        ("max_rows = 1.5", "", "http.max_rows: "),
        ("port 80", "", "is not a TOML file"),
        ("", "coverage = 90", "sensors.mill: coverage"),
        ("", '[sensors.other]\nmodel = "../service.toml"', "sensors.other.model: the folder of"),
        ("", '[sensors."../x"]\nmodel = "mill.fz"', "sensors.../x"),
        ("", TAGS, "sensors.mill.opcua needs a section [opcua]"),
        ("", SERVER, 'opcua: security = "SignAndEncrypt" needs certificate'),
        (
            "",
            OPEN + TAGS.replace("ns=2;s=a", "Mill.Temp"),
            "inputs.exit_temp: 'Mill.Temp' is not a node",
        ),
        ("", OPEN + TAGS.replace("travel_time", "time"), "inputs has no tag for 'travel_time'"),
        (
            "",
            OPEN + TAGS + 'outputs = { low = "ns=2;s=a" }',
            "outputs.low: ns=2;s=a is already in use",
        ),
    ],
)
def test_mistakes(run, tmp_path, monkeypatch, http, more, message):
    monkeypatch.setenv("SHORT", "abc")
    monkeypatch.setattr("logging.basicConfig", lambda **_: None)
    status, _, errors = run("serve", str(configure(tmp_path, http, more)))
    assert (status, errors.count("\n")) == (1, 1)
    assert message in errors
