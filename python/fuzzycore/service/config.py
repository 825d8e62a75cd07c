"""The service's TOML file. Paths in it are relative to its own folder."""

import ipaddress
import os
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from asyncua import ua
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from ..formats.text import decoded

SHORTEST_TOKEN = 16


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def _beside_the_file(path: Path, info: ValidationInfo) -> Path:
    return (info.context or {}).get("folder", Path()) / path


def _existing(path: Path) -> Path:
    if not path.exists():
        raise ValueError(f"{path} does not exist")
    return path


def _node(text: str) -> str:
    try:
        ua.NodeId.from_string(text)
    except ua.UaError:
        raise ValueError(f"{text!r} is not a node such as 'ns=2;s=Mill.ExitTemp'") from None
    return text


def _set_variable(name: str) -> str:
    if not os.environ.get(name):
        raise ValueError(f"the environment variable {name} is not set")
    return name


Place = Annotated[Path, Field(strict=False), AfterValidator(_beside_the_file)]
File = Annotated[Place, AfterValidator(_existing)]
Tag = Annotated[str, AfterValidator(_node)]
Secret = Annotated[str, AfterValidator(_set_variable)]  # the name of an environment variable
Seconds = Annotated[float, Field(gt=0, le=1e7)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)


class Http(Section):
    host: str = "127.0.0.1"
    port: int = Field(default=8080, ge=0, le=65535)
    token_env: Secret | None = None
    certificate: File | None = None
    private_key: File | None = None
    max_body: int = Field(default=1_000_000, ge=100)
    max_rows: int = Field(default=10_000, ge=1)

    @model_validator(mode="after")
    def _is_safe(self) -> Self:
        if not (is_loopback(self.host) or self.token_env):
            raise ValueError(f"host {self.host!r} is not loopback, so it needs token_env")
        if self.token and len(self.token) < SHORTEST_TOKEN:
            raise ValueError(
                f"the token in token_env must have {SHORTEST_TOKEN} characters or more"
            )
        if bool(self.certificate) != bool(self.private_key):
            raise ValueError("TLS needs both certificate and private_key")
        return self

    @property
    def token(self) -> str | None:
        return self.token_env and os.environ[self.token_env]


class Server(Section):
    """An OPC UA server."""

    url: str = Field(pattern=r"^opc\.tcp://[^@]+$")
    security: Literal["SignAndEncrypt", "Sign", "None"] = "SignAndEncrypt"
    policy: Literal["Basic256Sha256", "Aes128Sha256RsaOaep", "Aes256Sha256RsaPss"] = (
        "Basic256Sha256"
    )
    certificate: File | None = None
    private_key: File | None = None
    server_certificate: File | None = None
    application_uri: str = "urn:fuzzycore"
    username_env: Secret | None = None
    password_env: Secret | None = None
    timeout: Seconds = 4.0

    @model_validator(mode="after")
    def _is_safe(self) -> Self:
        for name in ("certificate", "private_key", "server_certificate"):
            if self.security != "None" and not getattr(self, name):
                raise ValueError(f'security = "{self.security}" needs {name}; or set it to "None"')
        if bool(self.username_env) != bool(self.password_env):
            raise ValueError("give both username_env and password_env, or neither")
        is_local = is_loopback(urlsplit(self.url).hostname)
        if self.password_env and self.security != "SignAndEncrypt" and not is_local:
            raise ValueError('password_env needs security = "SignAndEncrypt"')
        return self


class Outputs(Section):
    estimate: Tag | None = None
    low: Tag | None = None
    high: Tag | None = None
    status: Tag | None = None
    heartbeat: Tag | None = None


class Tags(Section):
    inputs: dict[str, Tag]
    outputs: Outputs = Outputs()
    period: Seconds | None = None
    trigger: Tag | None = None
    group: Tag | None = None
    measurement: Tag | None = None
    measurement_key: Tag | None = None
    measurement_delay: float = Field(0.0, ge=0)
    max_age: Seconds | None = None
    steady: list[str] = []

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.measurement_key and not (self.trigger and self.measurement):
            raise ValueError("measurement_key needs both trigger and measurement")
        if unknown := {*self.steady} - {*self.inputs}:
            raise ValueError(f"steady names {unknown.pop()!r}, which is not among the inputs")
        return self

    @property
    def read(self) -> list[str]:
        others = self.trigger, self.group, self.measurement, self.measurement_key
        return [*dict.fromkeys(filter(None, (*self.inputs.values(), *others)))]

    @property
    def written(self) -> dict[str, str]:
        return self.outputs.model_dump(exclude_none=True)


class Sensor(Section):
    """All but `model` and `opcua` are SoftSensor's arguments."""

    model: str
    opcua: Tags | None = None
    coverage: float | None = None
    method: str | None = None
    output: str | None = None
    limits: list[float] | None = None
    input_limits: dict[str, list[float]] | None = None
    max_correction: float | None = None
    max_adaptation: float | None = None
    stop_time: float | None = None
    max_pending: int | None = None
    max_groups: int | None = None
    max_records: int | None = None


class Config(Section):
    models: File = Field(Path("models"), validate_default=True)
    state: Place = Field(Path("state"), validate_default=True)
    http: Http = Http()
    opcua: Server | None = None
    sensors: dict[Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")], Sensor] = Field(
        min_length=1
    )

    @model_validator(mode="after")
    def _tags_are_sound(self) -> Self:
        written: set[Any] = set()
        for name, own in ((name, own.opcua) for name, own in self.sensors.items() if own.opcua):
            if self.opcua is None:
                raise ValueError(f"sensors.{name}.opcua needs a section [opcua] with the url")
            written_here = written | set(map(ua.NodeId.from_string, own.read))
            for key, tag in own.written.items():
                if (node := ua.NodeId.from_string(tag)) in written_here:
                    raise ValueError(f"sensors.{name}.opcua.outputs.{key}: {tag} is already in use")
                written.add(node)
                written_here.add(node)
        return self


def read_config(path: Path) -> Config:
    try:
        document = tomllib.loads(decoded(path.read_bytes()))
        return Config.model_validate(document, context={"folder": path.resolve().parent})
    except ValidationError as error:
        first = min(error.errors(), key=lambda own: own["type"] != "extra_forbidden")
        known = {"extra_forbidden": "there is no such key", "missing": "it is missing"}
        message = known.get(first["type"], first["msg"].removeprefix("Value error, "))
        key = ".".join(map(str, first["loc"]))
        raise ValueError(": ".join(filter(None, [str(path), key, message]))) from None
    except ValueError as error:
        raise ValueError(f"{path} is not a TOML file: {error}") from None
