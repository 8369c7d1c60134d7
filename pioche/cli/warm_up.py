"""`pioche compile`."""

import click

from pioche.cli.common import examples, notice


@click.command(
    "compile",
    short_help="Compile everything now, not at first use.",
    epilog=examples("pioche compile", "pioche compile freecell"),
)
@click.argument("game", type=click.Choice(["freecell", "djardin"]), required=False)
def warm_up(game: str | None) -> None:
    """Compile the searches and the bots now, so that no later command waits for that."""
    from pioche.engine.jit.kernel import KERNELS, prepare

    if game != "djardin":
        _declare_freecell_kernels()
    if game != "freecell":
        _declare_djardin_kernels()
    prepare(*KERNELS)
    notice("Done: commands now start at once.")


# Importing a module declares its kernels, and those of the modules that it imports.
# ruff: noqa: F401


def _declare_freecell_kernels() -> None:
    import pioche.benchmarks.surveys.move_lists
    import pioche.solvers.freecell.batch
    import pioche.solvers.freecell.depth_first
    import pioche.solvers.freecell.difficulty
    import pioche.solvers.freecell.fast
    import pioche.solvers.freecell.heuristic
    import pioche.solvers.freecell.optimal
    import pioche.solvers.freecell.proving.proofs
    import pioche.solvers.freecell.proving.prover
    import pioche.solvers.freecell.short


def _declare_djardin_kernels() -> None:
    import pioche.benchmarks.matches.statistics
    import pioche.engine.djardin.packed.stepping
    import pioche.solvers.djardin.bots.ismcts
    import pioche.solvers.djardin.bots.simple
    import pioche.solvers.djardin.search.champion
    import pioche.solvers.djardin.search.lookahead
    import pioche.solvers.djardin.search.wins
    import pioche.solvers.djardin.selfplay
