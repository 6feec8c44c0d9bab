"""A request as a job for a worker, and the data and options that it holds.

No request may name a file on the server. An option that takes a file must come as an upload or as records.
"""

from collections.abc import Mapping
from dataclasses import MISSING
from itertools import chain
from typing import Any, NamedTuple

from peerrank.errors import InputError, OptionError
from peerrank.io.parsing import Fault, check_table_size, parse_json
from peerrank.options import Option
from peerrank.web.tasks import offered_options, takes_file
from peerrank.wording import listed, quoted


class Job(NamedTuple):
    """One request, in a form that can be sent to another process."""

    task: str
    reply_type: str
    """The media type that the reply should have."""
    json_text: str | bytes
    """The body of a JSON request, or the part `options` of a form."""
    folder: str
    """A folder that holds the uploads and nothing else."""
    uploads: Mapping[str, list[str]]
    """The uploads' paths within that folder, by the name of the form's part."""


def read_job(job: Job) -> tuple[Any, dict[str, Any]]:
    """Return the data and the checked options with which to call the job's task."""
    return _read_form(job) if job.uploads else _read_json_body(job)


def _read_json_body(job: Job) -> tuple[Any, dict[str, Any]]:
    body = _parse_object(job.json_text, "The body")
    unknown = body.keys() - {"data", "options"}
    if unknown:
        raise _bad_request(f'The body takes "data" and "options", not {listed(sorted(unknown))}.')
    if not _is_records(body.get("data")):
        raise _bad_request('"data" must be a list of one or more objects. To send a file, use a form.')
    data = _as_frame(body["data"]) if job.task == "assign" else body["data"]
    return data, _check_options(body.get("options") or {}, job.task)


def _read_form(job: Job) -> tuple[Any, dict[str, Any]]:
    options = _check_options(_parse_object(job.json_text, "The part 'options'"), job.task)
    file_options = {name: option for name, option in offered_options(job.task).items() if takes_file(option)}
    for part, paths in job.uploads.items():
        if part == "file":
            continue
        if part not in file_options:
            allowed = listed(["file", *file_options], 20)
            raise _bad_request(f"The form has a file as {quoted(part)}. {job.task} takes {allowed}.")
        takes_several = file_options[part].repeats
        if part in options or (len(paths) > 1 and not takes_several):
            raise _bad_request(f"{part} is given more than once.")
        options[part] = paths if takes_several else paths[0]
    files = job.uploads["file"]
    data = files[0] if len(files) == 1 else files
    return data, options


def _parse_object(text: str | bytes, label: str) -> dict[str, Any]:
    """Parse a JSON object. Errors call the text `label`."""
    try:
        parsed, _ = parse_json(text if isinstance(text, str) else text.decode("utf-8-sig"))
    except (Fault, UnicodeError) as error:
        if isinstance(error, Fault) and error.code == "over_limit":
            raise InputError(f"{label} cannot be read: {error}", code=error.code) from None
        raise _bad_request(f"{label} cannot be read: {error}") from None
    if not isinstance(parsed, dict) and parsed != []:  # PHP writes an empty object as [].
        raise _bad_request(f"{label} must be a JSON object.")
    return dict(parsed)


def _check_options(options: Any, task: str) -> dict[str, Any]:
    """Return the options as the task takes them. Refuse any that a request may not set, and ask for required ones."""
    if not isinstance(options, dict):
        raise _bad_request('"options" must be a JSON object.')
    offered = offered_options(task)
    unknown = [name for name in options if name not in offered]
    if unknown:
        raise OptionError(f"A request cannot set {listed(unknown)}. The options of {task} are {listed(offered, 99)}.")
    missing = [name for name, option in offered.items() if option.default is MISSING and name not in options]
    if missing:
        raise OptionError(f"{task} needs the option {listed(missing)}.")
    return {name: _convert_value(offered[name], value) for name, value in options.items()}


def _convert_value(option: Option, value: Any) -> Any:
    """Return an option's JSON value as the task takes it, refusing anything that could be a path."""
    if not takes_file(option):
        return option.normalise(value)
    if _is_records(value):
        return _as_frame(value)
    if option.repeats and isinstance(value, list) and all(map(_is_records, value)):
        return list(map(_as_frame, value))
    # A reading may come as the text of its file. It is parsed here, so that it is never taken for a path.
    if option.name == "reading" and isinstance(value, str) and "\n" in value:
        from peerrank.io.reading_file import parse_reading

        return parse_reading(value, "reading")
    if value is None or value is False or isinstance(value, dict):
        return value
    raise OptionError(f"{option.name} cannot name a file on the server. Send its records, or the file in a form.")


def _as_frame(records: list[dict[str, Any]]) -> Any:
    """Make a frame of the records, within the limits. Each key that any of them has is a column of them all."""
    import pandas as pd  # The server's own process imports this module too, and needs no pandas.

    try:
        check_table_size(len(records), len(set(chain.from_iterable(records))))
    except Fault as fault:
        raise InputError(f"The records cannot be read: {fault}", code=fault.code) from None
    return pd.DataFrame(records, dtype=object)


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(record, dict) for record in value)


def _bad_request(message: str) -> OptionError:
    return OptionError(message, code="bad_request")
