"""The app's routes: plain functions from JSON to JSON, which a server only calls.

A route takes a `Context` and the request's fields, which are first checked against its
annotations. `Annotated` adds a pattern that a text must match, or the most items of a list.
"""

import functools
import inspect
import json
import re
from collections.abc import Callable
from pathlib import Path
from types import NoneType, UnionType
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    Literal,
    NamedTuple,
    TypedDict,
    Union,
    get_args,
    get_origin,
    get_type_hints,
    is_typeddict,
)

from pioche import pages
from pioche.engine.djardin.rules import MATHABLE
from pioche.engine.djardin.table import tile_faces
from pioche.engine.errors import LANGUAGES, Message, PiocheError, catalogue
from pioche.engine.freecell.notation.drawing import card_faces
from pioche.web import freecell
from pioche.web.context import Context, Id, Json, MovedOn, NoSuchGame, Store

if TYPE_CHECKING:
    from threading import Event


class Route(NamedTuple):
    function: Callable[..., Any]
    searches: bool = False  # It may take long, and ends soon after the context says stop.
    changes: bool = False  # Sent with an old id, it does nothing, and is `show` with `behind`.


class Refusal(TypedDict):
    error: str
    code: str | None
    lines: tuple[int, ...]  # Those at fault in a pasted text.
    status: int  # As in HTTP.


def games(context: Context) -> list[Json]:
    """Each game's `id`, `time` and summary, the latest first."""
    saves = context.store.games(context.kind)
    return [{"id": save.id, "time": save.time, **save.summary} for save in saves]


def delete(context: Context, id: Id) -> list[Json]:
    context.store.delete(context.kind, id.partition(".")[0])
    return games(context)


_FREECELL_ROUTES = {
    "freecell/options": Route(freecell.options),
    "freecell/games": Route(games),
    "freecell/delete": Route(delete),
    "freecell/new": Route(freecell.new),
    "freecell/show": Route(freecell.show),
    "freecell/move": Route(freecell.move, changes=True),
    "freecell/go": Route(freecell.go, changes=True),
    "freecell/read": Route(freecell.read),
    "freecell/picture": Route(freecell.picture),
    "freecell/write": Route(freecell.write),
    "freecell/pick": Route(freecell.pick, searches=True),
    "freecell/status": Route(freecell.status, searches=True),
    "freecell/hint": Route(freecell.give_hint, searches=True),
    "freecell/analyse": Route(freecell.judge_moves, searches=True),
    "freecell/solve": Route(freecell.solve, searches=True),
}


@functools.cache
def all_routes() -> dict[str, Route]:
    from pioche.web import djardin, exports  # The site shows a board sooner without them.

    return _FREECELL_ROUTES | {
        "djardin/options": Route(djardin.options),
        "djardin/games": Route(games),
        "djardin/delete": Route(delete),
        "djardin/new": Route(djardin.new),
        "djardin/show": Route(djardin.show),
        "djardin/act": Route(djardin.act, changes=True),
        "djardin/next": Route(djardin.next_game),
        "djardin/bot": Route(djardin.let_bot_move, searches=True, changes=True),
        "djardin/advise": Route(djardin.give_advice, searches=True),
        "djardin/advise-table": Route(djardin.advise_on_table, searches=True),
        "djardin/review": Route(djardin.review, searches=True),
        "games/export": Route(exports.export_games),
        "games/import": Route(exports.import_games),
    }


def route_at(path: str) -> Route:
    return _FREECELL_ROUTES.get(path) or all_routes()[path]


def answer(
    path: str,
    request: bytes | str,
    store: Store,
    language: str,
    stop: "Event",
    route: Route | None = None,
) -> tuple[int, Any]:
    """A status and the route's reply, or else a `Refusal`."""
    route, kind = route or route_at(path), path.partition("/")[0]
    context = Context(store, kind, language, stop)
    try:
        fields = _checked_fields(_parsed(request), *_fields_of(route.function), "request")
        try:
            return 200, route.function(context, **fields)
        except MovedOn:
            if not route.changes:
                raise
            shown = route_at(f"{kind}/show").function(context, id=fields["id"])
            return 200, shown | {"behind": True}
    except PiocheError as error:
        status = {NoSuchGame: 404, MovedOn: 409}.get(type(error), 400)
        words, code = context.words(error.message), getattr(error.message, "code", None)
        return status, Refusal(error=words, code=code, lines=error.lines, status=status)


@functools.cache
def made_files() -> dict[str, str]:
    """What the page loads beside the files of static/, by name."""
    files = {"theme.css": Path(pages.__file__).with_name("theme.css").read_text(encoding="utf-8")}
    for language in LANGUAGES:
        texts = {code: text[language] for code, text in catalogue().items()}
        faces = card_faces(pages.rank_names(language)) + tile_faces(MATHABLE)
        files[f"messages-{language}.json"] = json.dumps(texts, ensure_ascii=False)
        files[f"faces-{language}.svg"] = f'<svg xmlns="http://www.w3.org/2000/svg">{faces}</svg>'
    return files


def _parsed(request: bytes | str) -> Any:
    try:
        document = json.loads(request)
        json.dumps(document, ensure_ascii=False).encode()  # Half a surrogate pair is no text.
    except (ValueError, RecursionError):
        raise _malformed("request") from None
    return document


@functools.cache
def _fields_of(shape: Any) -> tuple[dict[str, Any], set[str]]:
    """The types of a route's or a TypedDict's fields, and the names of those that are required."""
    types = get_type_hints(shape, include_extras=True)
    if is_typeddict(shape):
        return types, set(shape.__required_keys__)
    _, *fields = inspect.signature(shape).parameters.values()
    required = {field.name for field in fields if field.default is field.empty}
    return {field.name: types[field.name] for field in fields}, required


def _checked_fields(value: Any, types: dict[str, Any], required: set[str], name: str) -> Any:
    if not isinstance(value, dict):
        raise _malformed(name)
    if wrong := (required - value.keys()) | (value.keys() - types.keys()):
        raise _malformed(min(wrong))
    return {field: _checked(each, types[field], field) for field, each in value.items()}


def _checked(value: Any, shape: Any, name: str) -> Any:
    """`value`, with tuples where `shape` has them. The only union is `X | None`."""
    origin, parts = get_origin(shape), get_args(shape)
    if is_typeddict(shape):
        return _checked_fields(value, *_fields_of(shape), name)
    if origin in (Union, UnionType) and parts[1:] == (NoneType,):
        return None if value is None else _checked(value, parts[0], name)
    if shape is float and type(value) is int:
        return value
    if origin is list and type(value) is list:
        return [_checked(each, parts[0], name) for each in value]
    if origin is tuple and type(value) is list and len(value) == len(parts):
        return tuple(_checked(each, part, name) for each, part in zip(value, parts, strict=True))
    if origin is Annotated:
        value, limit = _checked(value, parts[0], name), parts[1]
        if re.fullmatch(limit, value) if isinstance(limit, str) else len(value) <= limit:
            return value
    elif value in parts if origin is Literal else type(value) is shape:
        return value
    raise _malformed(name)


def _malformed(field: str) -> PiocheError:
    return PiocheError(Message("bad_request", field=f"{field!a:.40}"))
