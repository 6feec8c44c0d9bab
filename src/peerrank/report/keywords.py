"""Rewording the flags in a message as keywords, for a reader who called peerrank from Python."""

import re
from collections.abc import Iterable

from peerrank.options import Option, Options, declared

_QUOTED = r"(?<!\w)'[^']*'(?!\w)"
_FLAG = re.compile(rf"{_QUOTED}|(?<![\w-])(?P<flag>--[a-z][a-z-]*)(?: (?P<next>{_QUOTED}|[\w{{}}]+(?:[.,-]\w+)*))?")
"""A flag and the word after it. Text in quotes is a user's own, and is matched only so that it is passed over."""
_NUMBER = re.compile(r"\d+(\.\d+)?")


def flags_as_keywords(text: str, option_classes: Iterable[type[Options]]) -> str:
    """Return the text with `level="ordinal"` for `--level ordinal`, and likewise for each flag of these options."""
    if "--" not in text:
        return text
    option_of_flag = {option.flag: option for options in option_classes for option in declared(options)}

    def reword(match: re.Match[str]) -> str:
        flag = match["flag"]
        if flag is None:  # This is text in quotes.
            return match[0]
        word = match["next"] or ""
        rest = f" {word}" if word else ""
        if flag == "--out":
            return f"save(){rest}"
        option = option_of_flag.get(flag) or option_of_flag.get(flag.replace("--no-", "--"))
        if option is None:
            return match[0]
        if flag.startswith("--no-"):
            return f"{option.name}=False{rest}"
        if option.types == (bool,):
            return f"{option.name}=True{rest}"
        value = _spell_value(option, word)
        return f"{option.name}={value or rest}"

    return _FLAG.sub(reword, text)


def _spell_value(option: Option, word: str) -> str:
    """Return the word as a value of the option in Python, or a blank if it may be just the sentence's next word."""
    if word.startswith("'"):
        return word
    if word in (option.allowed or ()) or word.startswith("{"):
        return f'"{word}"'
    parts = word.split(",")
    if not all(_NUMBER.fullmatch(part) or part.isupper() for part in parts):
        return ""
    if len(parts) > 1:
        return f"({', '.join(parts)})"
    return word if word.isupper() or {int, float} & set(option.types) else f'"{word}"'
