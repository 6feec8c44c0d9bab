"""Make the OpenAPI document. pydantic turns each task's options and reply into schemas, and apispec assembles them."""

from collections.abc import Iterable
from dataclasses import MISSING
from functools import reduce
from operator import or_
from typing import Any, Literal

from apispec import APISpec
from pydantic import ConfigDict, Field, create_model
from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from peerrank.options import Frame, Keyed, Option
from peerrank.version import __version__
from peerrank.web.jobs import EVENTS, HEADERS_OF_STATUS, HTML, JSON, ZIP
from peerrank.web.replies.common import Error, Health, Object, ReadSettings
from peerrank.web.tasks import TASKS, Task, offered_options, takes_file

_RECORDS = {"type": "array", "items": {"type": "object"}, "minItems": 1}
_FILE = {"type": "string", "format": "binary"}
_TEXT = {"type": "string"}
_FAILURES = {
    400: "The request or an option is wrong",
    401: "The token is missing or wrong",
    403: "The Host or Origin header names another site",
    406: "The route has no reply of the type that `Accept` asks for",
    413: "The request is too large",
    415: "The request is neither JSON nor a form",
    422: "The data cannot be used; `suggestions` may offer other readings",
    500: "The model could not be fitted, or the server had an internal error",
    503: "The queue is full, or the worker died or ran out of memory; try again",
    504: "The work took too long",
}
_EVENTS_MEANING = (
    "For the app alone, and free to change: a line of JSON for each stage, and then one with the outcome or the error."
)


def openapi_document(*, needs_token: bool) -> dict[str, Any]:
    """Return the description of every route, with schemas for each task's options and reply."""
    spec = APISpec("peerrank", __version__, "3.1.0")
    spec.components.security_scheme("token", {"type": "http", "scheme": "bearer"})
    schemas = _reply_schemas()
    for name, task in TASKS.items():
        options = offered_options(name)
        schema_name = f"{name.capitalize()}Options"
        schemas[schema_name] = _options_schema(schema_name, options)
        _add_recorded_options(schemas, task, schemas[schema_name])
        responses = {"200": _task_success(task)} | _failures(_FAILURES)
        operation: dict[str, Any] = {"operationId": name, "summary": task.summary, "responses": responses}
        if needs_token:
            operation["security"] = [{"token": []}]
        operation["requestBody"] = _request_body(schema_name, options)
        if not task.takes_records:
            del operation["requestBody"]["content"][JSON]
        spec.path(f"/v1/{name}", operations={"post": operation})
    spec.path("/health", operations=_get_operation("health", "The server is up", Health.__name__))
    spec.path("/openapi.json", operations=_get_operation("openapi", "This document", {"type": "object"}))
    for name, schema in schemas.items():
        spec.components.schema(name, schema)
    return dict(spec.to_dict())


# Replies


class _ReplySchema(GenerateJsonSchema):
    """Leaves out the titles that repeat a field's name, and the defaults that only mark a field as optional."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def default_schema(self, schema: Any) -> dict[str, Any]:
        return self.generate_inner(schema["schema"])


def _reply_schemas() -> dict[str, Any]:
    """Return the schema of every reply and of each object within one, by the name of its model."""
    models: list[type[Object]] = [Error, Health, *(task.reply for task in TASKS.values())]
    _, schemas = models_json_schema(
        [(model, "validation") for model in models],
        ref_template="#/components/schemas/{model}",
        schema_generator=_ReplySchema,
    )
    return dict(schemas["$defs"])


def _add_recorded_options(schemas: dict[str, Any], task: Task, options_schema: dict[str, Any]) -> None:
    """Add the options that a reply records to the schema of its `settings`, unless their form there is another."""
    settings = task.reply.model_fields["settings"].annotation
    if isinstance(settings, type) and issubclass(settings, ReadSettings):
        properties = schemas[settings.__name__]["properties"]
        for name in settings.recorded_options:
            properties.setdefault(name, options_schema["properties"][name])


def _task_success(task: Task) -> dict[str, Any]:
    content: dict[str, Any] = {JSON: {"schema": task.reply.__name__}}
    if task.has_report:
        content[HTML] = {"schema": _TEXT | {"description": "The report, as one page that needs no network."}}
    content[ZIP] = {"schema": _FILE | {"description": "The files that `--out` writes, such as a CSV file a table."}}
    content[EVENTS] = {"schema": _TEXT | {"description": _EVENTS_MEANING}}
    return {"description": "The result, in the form that `Accept` asks for", "content": content}


def _failures(statuses: Iterable[int]) -> dict[str, Any]:
    responses = {}
    for status in statuses:
        response: dict[str, Any] = {"description": _FAILURES[status], "content": {JSON: {"schema": Error.__name__}}}
        if status in HEADERS_OF_STATUS:
            response["headers"] = {name: {"schema": _TEXT} for name in HEADERS_OF_STATUS[status]}
        responses[str(status)] = response
    return responses


def _get_operation(name: str, meaning: str, schema: str | dict[str, Any]) -> dict[str, Any]:
    """Describe a route that takes no input and needs no token."""
    success = {"description": meaning, "content": {JSON: {"schema": schema}}}
    return {"get": {"operationId": name, "responses": {"200": success} | _failures([403])}}


# Requests


def _object_schema(**properties: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties}


def _request_body(schema_name: str, options: dict[str, Option]) -> dict[str, Any]:
    """Describe a task's two kinds of request: JSON with records, and a form with files."""
    body = _object_schema(data=_RECORDS, options=schema_name) | {"required": ["data"]}
    uploads = {name: _upload_schema(option) for name, option in options.items() if takes_file(option)}
    form = _object_schema(file={"type": "array", "items": _FILE}, options=schema_name, **uploads) | {
        "required": ["file"]
    }
    content = {
        JSON: {"schema": body},
        "multipart/form-data": {"schema": form, "encoding": {"options": {"contentType": JSON}}},
    }
    return {"required": True, "content": content}


def _upload_schema(option: Option) -> dict[str, Any]:
    schema = {"type": "array", "items": _FILE} if option.repeats else _FILE
    return schema | {"description": option.help}


def _options_schema(schema_name: str, options: dict[str, Option]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, option in options.items():
        field = Field(
            ... if option.default is MISSING else option.default,
            description=option.meaning,
            ge=option.least,
        )
        fields[name] = (_json_type(option), field)
    return dict(create_model(schema_name, __config__=ConfigDict(extra="forbid"), **fields).model_json_schema())


def _json_type(option: Option) -> Any:
    """Return the type that an option has in JSON, where records stand for a file and the choices are spelt out."""
    if takes_file(option):
        if option.repeats:
            return list[dict] | list[list[dict]] | None
        # The type is the union of None and the stand-ins. A path has none, since a request may not name a file.
        stand_ins = {Frame: list[dict], Keyed: dict, Literal: Literal[False]}
        return reduce(or_, (stand_in for kind, stand_in in stand_ins.items() if kind in option.types), None)
    if option.choices:
        names: Any = Literal[tuple(option.choices)]
        return names | list[names] | None if option.member else names | None
    # An option that repeats also takes a single member in place of a list.
    return option.hint | option.member if option.repeats else option.hint
