"""Makes records of the JSON that Rust sends. Every event comes this way, so it checks nothing."""

from __future__ import annotations

import json
from functools import cache
from typing import Any, Literal, get_args, get_origin

from ._values import UNIONS, Loader, Record, fields_of, loader

parse = json.JSONDecoder().raw_decode


def read(hint: Any, text: str) -> Any:
    value, convert = parse(text)[0], _converter(hint)
    return convert(value) if convert and value is not None else value


@cache
def _converter(hint: Any) -> Loader | None:
    """What makes a value of parsed JSON that is not null. None if it needs no change."""
    origin, args = get_origin(hint), [arg for arg in get_args(hint) if arg is not type(None)]
    if hint in (str, int, float, bool, Any, None) or origin is Literal:
        return None
    if origin is list:
        item = _converter(args[0])
        return item and (lambda values: list(map(item, values)))
    if origin in UNIONS and len(args) == 1:
        return _converter(args[0])
    if origin in UNIONS and all(getattr(arg, "_tag", None) for arg in args):
        tag, variants = args[0]._tag[0], {arg._tag[1]: arg for arg in args}
        return lambda value: _record(variants[value.pop(tag)])(value)
    if Record in getattr(hint, "__mro__", ()) and not hint._tag:
        return lambda value: _record(hint)(value)
    return loader(hint)


@cache
def _record(cls: Any) -> Loader:
    fields = fields_of(cls)
    if any(field.key != field.name for field in fields):
        return loader(cls)
    nested = [(field.name, it) for field in fields if (it := _converter(field.hint))]

    def make(value: dict[str, Any]) -> Any:
        for name, convert in nested:
            if (item := value.get(name)) is not None:
                value[name] = convert(item)
        return cls(**value)

    return make
