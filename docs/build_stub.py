"""Write `src/peerrank/__init__.pyi`, from which editors and type checkers learn the public API.

They cannot follow `@takes` or the package's lazy imports, so the stub spells out every keyword with its type and its
docstring. `make reference` runs this, and a test checks that the stub is up to date.
"""

import inspect
import pkgutil
import subprocess
import sys
import textwrap
from collections.abc import Callable, Iterable, Sequence
from dataclasses import MISSING
from pathlib import Path
from types import NoneType
from typing import Any, Literal, Self, get_args, get_origin

import peerrank
from peerrank.options import Option, alternatives, declared

STUB = Path(__file__).parent.parent / "src" / "peerrank" / "__init__.pyi"
TEMPLATE = '''"""{docstring}"""

# `make reference` writes this file, from each task's options and function. Change those, and not this file.

from typing import Any, Literal, TypeAlias

import numpy as np

{imports}

__all__ = {names}
__version__: str

_Bool: TypeAlias = bool | np.bool_ | Literal[0, 1]
_Int: TypeAlias = int | np.integer[Any]
_Float: TypeAlias = float | np.floating[Any] | np.integer[Any]

{definitions}
'''
WITH_NUMPY = {bool: "_Bool", int: "_Int", float: "_Float"}
"""For each of Python's scalar types, the alias in the template that also allows NumPy's scalars."""


class StubWriter:
    """Turns functions, classes and types into the text of a stub, and collects the imports that the text needs."""

    def __init__(self) -> None:
        self.imports: set[str] = set()

    def write_public_name(self, name: str) -> str:
        """Write the definition of a function or class that uses `@takes`. Import any other name, and write nothing."""
        member = getattr(peerrank, name)
        if inspect.ismodule(member):
            self.imports.add(f"from peerrank import {name} as {name}")
        elif takes_options(member):
            return self.write_function(member)
        elif inspect.isclass(member) and any(takes_options(method) for _, method in inspect.getmembers(member)):
            return self.write_class(member)
        else:
            self.imports.add(f"from {member.__module__} import {name} as {name}")
        return ""

    def write_class(self, owner: type) -> str:
        members = [write_docstring(owner)]
        for name, member in vars(owner).items():
            if name.startswith("_") and not (name.endswith("__") and inspect.isfunction(member)):
                continue
            if isinstance(member, classmethod):
                members.append("@classmethod\n" + self.write_function(member.__func__))
            elif isinstance(member, property):
                members.append("@property\n" + self.write_function(member.fget))
            elif inspect.isfunction(member):
                members.append(self.write_function(member))
            else:
                members.append(f"{name}: {self.write_type(type(member))}")
        return f"class {owner.__name__}:\n" + indent("\n\n".join(members))

    def write_function(self, function: Any) -> str:
        options = {option.name: option for option in declared(function.options)} if takes_options(function) else {}
        signature = inspect.signature(function)
        parameters = []
        for name, parameter in signature.parameters.items():
            if name in options:
                parameter = parameter.replace(annotation=Code(self.write_option_type(options[name])))
            elif parameter.annotation is not parameter.empty:
                parameter = parameter.replace(annotation=Code(self.write_type(parameter.annotation)))
            parameters.append(parameter)
        returned = Code(self.write_type(signature.return_annotation))
        written = signature.replace(parameters=parameters, return_annotation=returned)
        return f"def {function.__name__}{written}:\n" + indent(write_docstring(function) or "...")

    def write_option_type(self, option: Option) -> str:
        """Write all that a caller may pass, which is more than the field holds after `Option.normalise`."""
        further = pkgutil.resolve_name(option.accepts) if isinstance(option.accepts, str) else option.accepts
        further_types = self.write_scalar_types(further) if further else []
        types = []
        for hint in alternatives(option.hint):
            if get_origin(hint) in (tuple, Sequence):
                types += self.write_sequence_types(option, further_types)
            elif hint is str and option.choices:
                types.append(self.write_type(Literal[tuple(option.choices)]))
            elif hint not in (NoneType, Any):
                types += self.write_scalar_types(hint)
        if not option.member:
            types += further_types
        if option.default is not MISSING:
            types.append("None")  # None stands for the default.
        return union(types)

    def write_sequence_types(self, option: Option, further_member_types: list[str]) -> list[str]:
        """Write the ways to give several values: any iterable, and for some options one member or one text."""
        member_types = [*self.write_scalar_types(option.member), *further_member_types]
        iterable = f"{self.write_name(Iterable)}[{union(member_types)}]"
        if option.repeats:
            return [*member_types, iterable]
        # One text may hold all the members, with commas between them.
        takes_words = "str" in member_types or Literal in option.member_types
        return ["str", iterable] if takes_words else [iterable]

    def write_scalar_types(self, hint: Any) -> list[str]:
        """Write each type of a union, with NumPy's scalars allowed beside Python's."""
        return [WITH_NUMPY.get(kind) or self.write_type(kind) for kind in alternatives(hint)]

    def write_type(self, hint: Any) -> str:
        origin = get_origin(hint)
        if hint in (None, NoneType):
            return "None"
        if hint is ...:
            return "..."
        if isinstance(hint, list):  # These are the parameters of a Callable.
            return f"[{', '.join(map(self.write_type, hint))}]"
        if len(alternatives(hint)) > 1:
            return union(map(self.write_type, alternatives(hint)))
        if origin is None:
            return self.write_name(hint)
        write_argument: Callable[[Any], str] = repr if origin is Literal else self.write_type
        return f"{self.write_name(origin)}[{', '.join(map(write_argument, get_args(hint)))}]"

    def write_name(self, kind: Any) -> str:
        """Write the name of a class, and note its import. Another library's class comes from its top package."""
        module = "typing" if kind in (Literal, Self) else kind.__module__
        if not module.startswith(("peerrank", "collections")):
            module = module.partition(".")[0]
        name = kind.__name__
        if module != "builtins":
            self.imports.add(f"from {module} import {name}" + (f" as {name}" if name in peerrank.__all__ else ""))
        return name


class Code(str):
    """Text that `inspect.Signature` prints as it stands, without quotes."""

    __repr__ = str.__str__


def takes_options(function: Any) -> bool:
    """Tell whether `@takes` made this function's signature."""
    return inspect.isroutine(function) and hasattr(function, "options")


def write_docstring(member: Any) -> str:
    docstring = inspect.cleandoc(member.__doc__ or "")
    prefix = "r" if "\\" in docstring else ""
    return f'{prefix}"""{docstring}\n"""' if docstring else ""


def union(types: Iterable[str]) -> str:
    return " | ".join(dict.fromkeys(types))


def indent(text: str) -> str:
    return textwrap.indent(text, "    ")


def run_ruff(text: str, *arguments: str) -> str:
    command = [sys.executable, "-m", "ruff", *arguments, "--quiet", "--stdin-filename", str(STUB)]
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout


def stub_text() -> str:
    """Return the whole stub, after ruff has tidied its imports and formatted it."""
    writer = StubWriter()
    definitions = [writer.write_public_name(name) for name in peerrank.__all__]
    text = TEMPLATE.format(
        docstring=peerrank.__doc__,
        imports="\n".join(sorted(writer.imports)),
        names=peerrank.__all__,
        definitions="\n\n".join(filter(None, definitions)),
    )
    return run_ruff(run_ruff(text, "check", "--fix-only"), "format")


if __name__ == "__main__":
    STUB.write_text(stub_text(), encoding="utf-8")
