"""The OpenAPI document. pydantic turns each task's options into schemas, and apispec assembles them."""

from dataclasses import MISSING
from functools import reduce
from operator import or_
from typing import Any, Literal

from apispec import APISpec
from pydantic import ConfigDict, Field, create_model

from peerrank.options import Frame, Keyed, Option
from peerrank.version import __version__
from peerrank.web.jobs import HTML, JSON, ZIP
from peerrank.web.tasks import TASKS, offered, takes_file

_RECORDS = {"type": "array", "items": {"type": "object"}, "minItems": 1}
_FILE = {"type": "string", "format": "binary"}
_FAILURES = {
    400: "The request or an option is wrong",
    401: "The token is missing or wrong",
    403: "The Host or Origin header names another site",
    413: "The request is too large",
    422: "The data cannot be used; `suggestions` may offer other readings",
    503: "The queue is full, or the worker died; try again",
    504: "The work took too long",
}


def document(*, needs_token: bool) -> dict[str, Any]:
    security: dict[str, Any] = {"security": [{"token": []}]} if needs_token else {}
    spec = APISpec("peerrank", __version__, "3.1.0")
    spec.components.security_scheme("token", {"type": "http", "scheme": "bearer"})
    suggestion = _object(options={"type": "object"}, counts={"type": "object"})
    error = _object(
        code={"type": "string"}, message={"type": "string"}, suggestions={"type": "array", "items": suggestion}
    )
    spec.components.schema("Error", _object(error=error))
    failures = {
        str(status): {"description": text, "content": {JSON: {"schema": "Error"}}} for status, text in _FAILURES.items()
    }
    replies = {JSON: {"schema": {"type": "object"}}, HTML: {}, ZIP: {}}
    success = {"200": {"description": "By `Accept`: the summary, the report, or all files", "content": replies}}
    for name, task in TASKS.items():
        options, schema = offered(name), f"{name.capitalize()}Options"
        spec.components.schema(schema, _options_schema(schema, options))
        uploads = {key: _FILE | {"description": one.help} for key, one in options.items() if takes_file(one)}
        form = _object(file={"type": "array", "items": _FILE}, options=schema, **uploads) | {"required": ["file"]}
        bodies = {
            JSON: {"schema": _object(data=_RECORDS, options=schema) | {"required": ["data"]}},
            "multipart/form-data": {"schema": form, "encoding": {"options": {"contentType": JSON}}},
        }
        operation = {"operationId": name, "summary": task.summary, "responses": success | failures, **security}
        spec.path(
            f"/v1/{name}", operations={"post": operation | {"requestBody": {"required": True, "content": bodies}}}
        )
    spec.path("/health", operations={"get": {"responses": {"200": {"description": "The server is up"}}}})
    return dict(spec.to_dict())


def _object(**properties: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties}


def _options_schema(name: str, options: dict[str, Option]) -> dict[str, Any]:
    fields: dict[str, Any] = {
        key: (
            _json_type(one),
            Field(
                ... if one.default is MISSING else one.default,
                description=one.meaning,
                ge=one.least,
                json_schema_extra={"x-group": one.group or "", "x-pattern": one.metavar or ""},  # For the app's forms.
            ),
        )
        for key, one in options.items()
    }
    return dict(create_model(name, __config__=ConfigDict(extra="forbid"), **fields).model_json_schema())


def _json_type(option: Option) -> Any:
    """Records stand for a file, and a registry's names are spelt out."""
    if takes_file(option):
        kinds = {Frame: list[dict], Keyed: dict, Literal: Literal[False]}
        return reduce(or_, (kinds[kind] for kind in kinds if kind in option.types), None)
    if option.choices:
        names: Any = Literal[tuple(option.choices)]
        return names | list[names] | None if option.member else names | None
    return option.hint | option.member if option.repeats else option.hint
