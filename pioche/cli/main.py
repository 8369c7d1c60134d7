"""The `pioche` command."""

from typing import Any

import click

from pioche import __version__
from pioche.cli.common import examples
from pioche.cli.djardin import djardin
from pioche.cli.freecell import freecell
from pioche.cli.process import abridge_foreign_logs, as_a_program, exit_codes, tune_process
from pioche.cli.serve import serve
from pioche.cli.site import site
from pioche.cli.warm_up import warm_up


class _Program(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # In the order given, where click would sort them.

    def __call__(self, *args: Any, **options: Any) -> Any:
        tune_process()
        abridge_foreign_logs()
        return super().__call__(*args, **options)

    def main(self, *args: Any, **options: Any) -> Any:
        with as_a_program():
            return super().main(*args, **options)

    # click would answer Ctrl-C and a closed pipe with exit code 1, which is a verdict here.
    def make_context(self, *args: Any, **options: Any) -> click.Context:
        with exit_codes():
            return super().make_context(*args, **options)

    def invoke(self, ctx: click.Context) -> Any:
        with exit_codes():
            return super().invoke(ctx)

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        self._refuse_misplaced(ctx, self, args)
        name, command, rest = super().resolve_command(ctx, args)
        if isinstance(command, click.Group):
            self._refuse_misplaced(ctx, command, rest)
        return name, command, rest

    def _refuse_misplaced(self, ctx: click.Context, group: click.Group, args: list[str]) -> None:
        """Say where a command of another group is. click would offer one that is spelt alike."""
        if not args or args[0].startswith("-") or ctx.resilient_parsing:
            return
        if args[0] in group.list_commands(ctx):
            return
        homes = {"pioche": self, "pioche freecell": freecell, "pioche djardin": djardin}
        names = [name for name, home in homes.items() if args[0] in home.list_commands(ctx)]
        if meant := " or ".join(f"`{' '.join([name, *args])}`" for name in names):
            ctx.fail(f"No such command {args[0]!r}. Did you mean {meant}?")


@click.group(
    "pioche",
    cls=_Program,
    commands=[freecell, djardin, warm_up, serve, site],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog=examples(
        "pioche serve",
        "pioche freecell solve 617",
        "pioche freecell survey 1-32000",
        "pioche djardin match expectimax greedy",
        'eval "$(_PIOCHE_COMPLETE=bash_source pioche)"   # completion; also zsh_source',
    ),
)
@click.version_option(__version__, prog_name="pioche")
def main() -> None:
    """A FreeCell solver and a research toolkit for Mathable Djardin."""
