"""The HTTP interface. What may wait for the disk is a plain function, and so runs in a thread."""

import time
from datetime import datetime
from importlib.resources import files
from typing import Annotated, Any

import numpy as np
from fastapi import FastAPI, HTTPException, Query, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StrictFloat,
    StrictInt,
)

from .. import __version__
from .config import Config
from .guard import PAGE, Guard
from .metrics import SensorCollector
from .sensors import ServedSensor, as_json, load_model, untagged


def _text(time: Any) -> str:
    if not isinstance(time, str):
        raise ValueError("a time is seconds since 1970, or ISO 8601 text")
    return time


MEDIA_TYPES = {"html": "text/html", "js": "text/javascript", "css": "text/css"}
Label = Annotated[Annotated[str, Field(max_length=200)] | StrictInt, AfterValidator(str)]
Time = Annotated[StrictFloat, Field(gt=0, lt=1e11)] | Annotated[datetime, BeforeValidator(_text)]
Row = dict[str, StrictInt | StrictFloat | str | None]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Sample(Body):
    inputs: Row
    key: Label | None = Field(None, description="Under which the estimate waits for a measurement")
    group: Label | None = None
    time: Time | None = Field(None, description="Of the sample; by default, now")


class Measurement(Body):
    value: StrictFloat
    key: Label | None = None
    time: Time | None = Field(None, description="Of the sample, in place of a key")


class Batch(Body):
    rows: list[Row] = Field(min_length=1)


class Shadow(Body):
    model: str | None = Field(description="A file in the folder of models, or null to stop")


class Promotion(Body):
    model: str = Field(
        description="The shadow's identity, so that a repeated request undoes nothing"
    )


class Estimate(BaseModel):
    value: float | None
    low: float | None
    high: float | None
    status: str


def make_app(config: Config, served: dict[str, ServedSensor]) -> Any:
    app = FastAPI(title="fuzzycore", version=__version__, docs_url=None, redoc_url=None)

    def find(name: str) -> ServedSensor:
        if name not in served:
            raise HTTPException(404, f"there is no sensor {name!r}; there is {', '.join(served)}")
        return served[name]

    @app.post("/sensors/{name}/estimate", response_model=Estimate)
    async def estimate(name: str, sample: Sample) -> Response:
        """Estimate one sample. A bad reading gives a status, and no error."""
        found = find(name).sensor.estimate(
            sample.inputs, sample.key, sample.group, sample.time or time.time()
        )
        return JSONResponse(as_json(dict(zip(Estimate.model_fields, found, strict=False))))

    @app.post("/sensors/{name}/observe")
    def observe(name: str, given: Measurement) -> dict[str, str]:
        """Give a measurement. It is on disk before the answer, and it is safe to send it again."""
        sensor = find(name).sensor
        if (given.key is None) == (given.time is None):
            raise ValueError("give either the sample's key or its time")
        if given.key is None:
            outcome = sensor.observe_at(given.time, given.value)
        else:
            outcome = sensor.observe(given.key, given.value)
        sensor.sync()
        return {"outcome": outcome.value}

    @app.post("/sensors/{name}/predict")
    def predict(name: str, batch: Batch) -> dict[str, Any]:
        """The model's own predictions for consecutive rows. The sensor does not change."""
        sensor = find(name).sensor
        if len(batch.rows) > config.http.max_rows:
            raise HTTPException(413, f"a batch has at most {config.http.max_rows:,} rows")
        return _predicted(sensor.model, sensor.output, batch.rows)

    @app.get("/sensors")
    def every_health() -> dict[str, Any]:
        """The health of each sensor, by name."""
        return {name: own.health() for name, own in served.items()}

    @app.get("/sensors/{name}/health")
    def health(name: str) -> dict[str, Any]:
        """Recent errors, alarms, and how any shadow compares."""
        return find(name).health()

    @app.get("/sensors/{name}/recent")
    def recent(name: str, count: Annotated[int, Query(ge=1, le=5000)] = 200) -> dict[str, Any]:
        """The latest estimates with their measurements, and the server's clock."""
        return {"estimates": find(name).recent(count), "clock": time.time()}

    @app.get("/sensors/{name}/explain")
    def explain(name: str, key: str) -> dict[str, Any]:
        """An estimate as it was: its inputs, corrections, rules and measurement."""
        try:
            return as_json(find(name).sensor.explain(key))
        except ValueError as error:
            raise HTTPException(404, str(error)) from None

    @app.post("/sensors/{name}/shadow")
    def shadow(name: str, given: Shadow) -> dict[str, Any]:
        """Run a second model beside the one in service."""
        own, model = find(name), given.model and load_model(config.models, given.model)
        if model and (lacking := untagged(config, name, model)):
            raise ValueError(f"the model needs {lacking!r}, which has no OPC UA tag")
        own.sensor.shadow(model or None)
        return own.health()

    @app.post("/sensors/{name}/promote")
    def promote(name: str, given: Promotion) -> dict[str, Any]:
        """Put the shadow in service. The other becomes the shadow, and can be promoted back."""
        sensor = find(name).sensor
        with sensor._lock:
            if sensor.identity != given.model:
                if (other := sensor.health().shadow) is None or other.model != given.model:
                    raise HTTPException(409, f"the model {given.model!r} is not the shadow")
                sensor.promote()
        return find(name).health()

    registry = CollectorRegistry()
    registry.register(SensorCollector(served.values()))

    @app.get("/metrics", response_class=Response)
    def metrics() -> Response:
        """For Prometheus."""
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    for path in PAGE:
        app.add_route(path, _page, include_in_schema=False)
    for kind in (ValueError, OSError, RequestValidationError):
        app.add_exception_handler(kind, _error)
    return Guard(app, config.http)


def _predicted(model: Any, output: str, rows: list[dict[str, Any]]) -> dict[str, Any]:
    X = {}
    for name in model.columns:
        if name in model.encoding.unused:
            continue
        if not any(name in row for row in rows):
            raise ValueError(f"no row has the input {name!r}")
        missing = None if name in model.categories else np.nan
        X[name] = [missing if (cell := row.get(name)) is None else cell for row in rows]

    def own(values: Any) -> Any:
        return values.reshape(len(rows), -1)[:, model.targets.index(output)]

    found = {"prediction": own(model.predict(X))}
    if model.calibration:
        found["low"], found["high"] = map(own, model.predict_interval(X))
    if model.training_range is not None:
        found["outside"] = model.outside(X)
    return as_json(found)


def _page(request: Request) -> Response:
    name = PAGE[request.scope["path"]]
    data = (files(__package__) / "page" / name).read_bytes()
    return Response(data, media_type=MEDIA_TYPES[name.rpartition(".")[2]])


def _error(request: Request, error: Exception) -> Response:
    detail = str(error)
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        # A field of several types has an error for each.
        place = first["loc"][: 3 if first["loc"][1:2] in (("inputs",), ("rows",)) else 2]
        causes = (own["msg"] for own in error.errors() if own["loc"][: len(place)] == place)
        detail = f"{'.'.join(map(str, place))}: {'; or '.join([*dict.fromkeys(causes)][:3])}"
    return JSONResponse({"detail": detail}, 503 if isinstance(error, OSError) else 422)
