"""All the saved games as one JSON file, which takes them to another browser or server."""

import json
import re
from collections import Counter
from contextlib import suppress
from typing import Any

from pioche.engine.errors import Message, PiocheError
from pioche.web import djardin, freecell
from pioche.web.context import Context, DamagedGame, Json, Save, game_named, reading_a_game

FORMAT = 1
MAX_BYTES = 32 * 2**20

_RESTORERS = {"freecell": freecell.restored, "djardin": djardin.restored}


def export_games(context: Context) -> Json:
    """As text, since JavaScript would round a large deal number."""
    games = []
    for kind in _RESTORERS:
        for listed in context.store.games(kind):
            with suppress(DamagedGame):  # Not even JSON.
                if save := context.store.read(kind, listed.game):
                    games += [
                        {"kind": kind, "game": save.game, "time": save.time, "state": save.state}
                    ]
    return {"text": json.dumps({"format": FORMAT, "saved_games": games}) + "\n"}


def import_games(context: Context, text: str) -> Json:
    """Nothing is replaced: a game that differs from the one of its name is kept beside it."""
    counts: Counter[str] = Counter()
    for entry in _entries(text):
        try:
            counts["added" if _add(context, _checked(entry)) else "known"] += 1
        except DamagedGame:
            counts["damaged"] += 1
    said = [Message("games_imported", added=counts["added"], known=counts["known"])]
    if counts["damaged"]:
        said.append(Message("games_left_out", count=counts["damaged"]))
    return {"notice": " ".join(map(context.words, said))}


def _entries(text: str) -> list[Any]:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError):
        document = None
    match document:
        case {"format": int(version), "saved_games": _} if version > FORMAT:
            raise PiocheError(Message("newer_exported_games", format=version))
        case {"format": int(), "saved_games": list(entries)}:
            return entries
    raise PiocheError(Message("not_exported_games"))


@reading_a_game()
def _checked(entry: Any) -> Save:
    kind, game, time = entry["kind"], entry["game"], float(entry["time"])
    if not (re.fullmatch(r"[\w-]{1,40}", game, re.ASCII) and 0 <= time < 2**40):
        raise ValueError(entry)
    state, summary = _RESTORERS[kind](entry["state"])
    json.dumps(summary, ensure_ascii=False).encode()  # Half a surrogate pair is no text.
    return Save(kind, game, 0, time, summary, json.loads(json.dumps(state)))


def _add(context: Context, save: Save) -> bool:
    """Whether it was new."""
    while kept := context.store.read(save.kind, save.game):
        if _is_same(kept, save):
            return False
        save = save._replace(game=game_named(f"beside {save.game}"))
    return context.store.write(save)


def _is_same(kept: Save, save: Save) -> bool:
    try:  # An earlier Pioche may have written the same game otherwise.
        return _checked(kept._asdict()).state == save.state
    except DamagedGame:
        return False
