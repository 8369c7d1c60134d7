"""What programs may rely on, as one fact a line. Run it to print the facts of a release."""

import dataclasses
import importlib
import inspect
import json
import tempfile

import click
from click.testing import CliRunner

from pioche.cli.main import main

MODULES = "pioche", "pioche.freecell", "pioche.djardin", "pioche.rl"
JSON_COMMANDS = (
    "freecell deal 1",
    "freecell solve 1 --method fast",
    "freecell hint 1 --method fast",
    "freecell verify 1 -",
    "freecell survey 1-3",
    "freecell sweep 1-3",
    "freecell fewest-cells 2",
    "djardin turn --table 4,10/17,2 --hand 5,40",
    "djardin match greedy random --games 20 --record {folder}/games.jsonl",
    "djardin match greedy random --sprt",
    "djardin tournament greedy random --games 20",
    "djardin replay {folder}/games.jsonl",
)


def call_facts(name, function):
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return
    named = [
        each for each in parameters if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)
    ]
    yield f"{name} requires {[each.name for each in named if each.default is each.empty]}"
    for place, each in enumerate(parameters):
        yield f"{name} takes {each.name}"
        if each.kind in (each.POSITIONAL_OR_KEYWORD, each.VAR_POSITIONAL):
            yield f"{name} takes {each.name} at {place}"
        if isinstance(each.default, str | int | float | tuple | None):
            yield f"{name} has {each.name}={each.default!r}"


def python_facts():
    for module in map(importlib.import_module, MODULES):
        for name in module.__all__:
            value, path = getattr(module, name), f"{module.__name__}.{name}"
            yield path
            if callable(value):
                yield from call_facts(path, value)
            if isinstance(value, type):
                yield from class_facts(path, value)


def class_facts(path, kind):
    ours = [base for base in kind.__mro__ if base.__module__.startswith("pioche")]
    fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    yield from (f"{path}.{field.name}" for field in fields)
    for name in {name for base in ours for name in vars(base)}:
        if not name.startswith("_") or name.startswith("_repr_"):
            yield f"{path}.{name}"
            if inspect.isfunction(member := getattr(kind, name, None)):
                yield from call_facts(f"{path}.{name}", member)


def command_facts(path="pioche", command=main):
    yield path
    context = click.Context(command)
    for parameter in command.params:
        for flag in parameter.opts:
            word = flag if isinstance(parameter, click.Option) else flag.upper()
            yield f"{path} {word}"
            yield from (
                f"{path} {word} {choice}" for choice in getattr(parameter.type, "choices", ())
            )
    if isinstance(command, click.Group):
        for name in command.list_commands(context):
            yield from command_facts(f"{path} {name}", command.resolve_command(context, [name])[1])


def key_facts(path, value):
    if isinstance(value, dict):
        for key, inner in value.items():
            yield f"{path}.{key}"
            yield from key_facts(f"{path}.{key}", inner)
    elif isinstance(value, list):
        for inner in value:
            yield from key_facts(f"{path}[]", inner)


def json_facts():
    with tempfile.TemporaryDirectory() as folder:
        for command in JSON_COMMANDS:
            words = [*command.format(folder=folder).split(), "--json"]
            printed = CliRunner().invoke(main, words, input="1a").stdout
            yield from key_facts(" ".join(["pioche", *words[:2], "--json "]), json.loads(printed))


def facts():
    return {*python_facts(), *command_facts(), *json_facts()}


if __name__ == "__main__":
    print("\n".join(sorted(facts())))
