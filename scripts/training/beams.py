"""Training the searches' networks: solve fresh deals, learn from the solutions, and repeat."""

from typing import NamedTuple

import numpy as np
from tqdm import trange

from pioche.engine.freecell.board import LAST_DEAL
from pioche.engine.freecell.packed.packing import Opening, numbered_openings, pack
from pioche.engine.freecell.packed.position import Layout, load, new_layout, play, settle
from pioche.engine.freecell.rules import Rules
from pioche.engine.jit.bits import shift_right, widen
from pioche.engine.jit.kernel import inlined, kernel, subroutine
from pioche.engine.jit.types import Array, Array2, array_of, column, zeros
from pioche.solvers.freecell.guided.features import Node, move_node, open_node
from pioche.solvers.freecell.guided.network import Network, load_network
from pioche.solvers.freecell.guided.search import (
    NO_SOLUTION,
    Plan,
    StoredPlan,
    Workspace,
    advance,
    beam,
    begin,
    new_workspace,
)
from pioche.solvers.freecell.tables import scramble, trace
from scripts.training.learning import Example, Learner

FIRST_TUNING_DEAL = 2_000_000_001  # Lower deals are kept for reporting results.
_RATE = 3e-3
_MOST_EXAMPLES = 200_000
_MOST_WEIGHT = 16


class Teacher(NamedTuple):
    plans: tuple[Plan, ...]  # Each later plan gets the deals that the earlier ones failed.
    deals: int  # In each round, for each variant.
    step_weight: float
    rival_weight: float


class Recipe(NamedTuple):
    variants: tuple[Rules, ...]
    teachers: tuple[Teacher, ...]
    rounds: int
    start: str | None = "standard"  # The network to begin with.


def _for_speed(deals: int, *widths: int) -> tuple[Teacher, ...]:
    """Beams teach good steps. Best-first search shows the dead ends that it wastes time in."""
    beams = tuple(beam(width, regret_weight=24, noise=8) for width in widths)
    best_first = (Plan(300, 0, 48, noise=16), Plan(1000, 0, 48, noise=160))
    return Teacher(beams, deals, 1, 0.3), Teacher(best_first, 3 * deals, 0.3, 1)


RECIPES = {
    # Deals with three cells stand in for the hard ones, where most of the time goes.
    "standard": Recipe(
        (Rules(), Rules(), Rules(cells=3)), _for_speed(100, 16, 128), rounds=400, start=None
    ),
    "tight": Recipe(
        (
            *(Rules(cells=cells) for cells in (1, 2, 2, 3)),
            *(Rules(columns=columns) for columns in (6, 7)),
            Rules("forecell"),
        ),
        _for_speed(60, 24, 128),
        rounds=200,
    ),
    "suit": Recipe(
        (Rules("bakers"), Rules("bakers"), Rules("eight-off"), Rules("seahaven")),
        _for_speed(100, 24, 128),
        rounds=150,
    ),
    "short": Recipe(
        tuple(Rules(series=series) for series in ("cells", "columns", "single")),
        (Teacher((beam(96, regret_weight=12, noise=2, home_cost=0),), 120, 1, 2),),
        rounds=200,
    ),
}


def train(recipe: Recipe, seed: int) -> Network:
    rng = np.random.default_rng(seed)
    learner = Learner(rng, load_network(recipe.start) if recipe.start else None)
    layouts = array_of(Layout, [new_layout(rules) for rules in recipe.variants])
    examples = zeros(Example, _MOST_EXAMPLES)
    for done in (bar := trange(recipe.rounds, unit="round", disable=None)):
        count = _gather(recipe, layouts, learner.network(), examples, rng)
        rate = _RATE * min(1, 1.5 * (1 - done / recipe.rounds))
        bar.set_postfix(step_loss=learner.learn(layouts, examples[:count], rate))
    return learner.network()


def _gather(
    recipe: Recipe,
    layouts: Array[Layout],
    network: Network,
    examples: Array[Example],
    rng: np.random.Generator,
) -> int:
    count = 0
    for variant, rules in enumerate(recipe.variants):
        for teacher in recipe.teachers:
            deals = rng.integers(FIRST_TUNING_DEAL, LAST_DEAL, teacher.deals)
            openings, first = numbered_openings(rules, deals), count
            for plan in teacher.plans:
                record = array_of(StoredPlan, [plan._replace(seed=int(rng.integers(2**30)))])[0]
                costs, paths = zeros(int, len(openings)), zeros(int, 2, plan.visits)
                space, layout, room = new_workspace(plan), layouts[variant], examples[count:]
                count += gather_examples(
                    space, layout, network, record, openings, paths, room, costs
                )
                openings = openings[costs == NO_SOLUTION]
            gathered = examples[first:count]
            column(gathered, Example.variant)[:] = variant
            column(gathered, Example.step_weight)[:] *= teacher.step_weight
            column(gathered, Example.rival_weight)[:] *= teacher.rival_weight
    return count


@kernel
def gather_examples(
    space: Workspace,
    layout: Layout,
    network: Network,
    plan: StoredPlan,
    openings: Array[Opening],
    paths: Array2[int],
    examples: Array[Example],
    costs: Array[int],
) -> int:
    """Fill `examples` and, by opening, `costs`. Returns the number of examples."""
    count, path, rival_path = 0, paths[0], paths[1]
    for index in range(len(openings)):
        opening = openings[index]
        begin(space, layout, opening, plan)
        advance(space, layout, network, plan.visits)
        costs[index] = space.state.best_cost
        if space.state.best_cost == NO_SOLUTION:
            continue
        length = trace(space.visits, space.state.best_visit, path)
        for depth in range(min(length, len(examples) - count)):
            example, here = examples[count], path[depth - 1] if depth else 0
            count += 1
            _replay(space, layout, opening, path, depth, example.node)
            example.step = space.visits[path[depth]].step
            example.remaining = space.state.best_cost - space.visits[here].cost

            random = shift_right(scramble((count << 32) | here), 32)
            if plan.width:
                rival = _rival_in_layer(space, here, depth, random, rival_path, example)
            else:
                rival = _rival_in_detour(space, here, path[depth], random, example)
            rival_depth = trace(space.visits, rival, rival_path)
            _replay(space, layout, opening, rival_path, rival_depth, example.rival)
    return count


@inlined
def _rival_in_layer(
    space: Workspace, here: int, depth: int, random: int, path: Array[int], example: Example
) -> int:
    """A visit that the beam held at the same time, in vain."""
    width = space.state.plan.width
    rival = min(max(here + random % (2 * width) - width, 0), space.state.visited - 1)
    example.step_weight = 1
    example.rival_weight = rival != here and trace(space.visits, rival, path) == depth
    example.rival_extra = widen(space.visits[rival].cost) - space.visits[here].cost
    return rival


@inlined
def _rival_in_detour(
    space: Workspace, here: int, following: int, random: int, example: Example
) -> int:
    """A visit wasted before the right step was taken, or else the position before this one.

    An example weighs as much as the mistake cost.
    """
    wasted = following - here - 1
    example.step_weight = example.rival_weight = min(wasted, _MOST_WEIGHT) if wasted else here > 0
    example.rival_extra = 0
    return here + 1 + random % wasted if wasted else widen(space.visits[here].parent)


@subroutine
def _replay(
    space: Workspace, layout: Layout, opening: Opening, path: Array[int], depth: int, node: Node
) -> None:
    open_node(node, layout, opening, settle(layout, pack(layout, opening, space.state.ends)))
    for index in range(depth):
        step = widen(space.visits[path[index]].step)
        move_node(node, step, play(layout, load(node.position), step))
