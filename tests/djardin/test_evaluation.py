"""The evaluation's kernels against plain arithmetic and the plain game."""

import djardin_referee as referee
import numpy as np
import pytest

from pioche import djardin
from pioche.engine.djardin.packed.packing import packer_for
from pioche.engine.jit.kernel import kernel
from pioche.solvers.djardin import features
from pioche.solvers.djardin.features import resample
from pioche.solvers.djardin.search.lookahead import look_space, state_value

pytestmark = pytest.mark.kernels
PACKER = packer_for(djardin.Rules())


@kernel
def sample_and_judge(decks, models, tables, own_hands, rngs, space):
    world, table = space.world, tables[0]
    hands = world.hands[0, : table.players]
    hands[table.seat] = own_hands[0]
    resample(decks[0], models[0], table, hands, world.stocks[0], world.pool[0], rngs[0], False)
    return state_value(decks[0], models[0], table, hands, table.seat, space.lists.scratch[0])


def views():
    bot, rng = djardin.built_in("random"), np.random.default_rng(0)
    for shuffle in range(30):
        game = djardin.deal(shuffle=shuffle, players=2 + shuffle % 3)
        while not game.over and len(game.turns) < 12:
            yield game.view()
            game = game.apply(bot.act(game.view(), rng))
            game = game if game.drawn is None else game.cover((0, 0))


def kinds_in(word):
    return [kind for kind in range(64) if word >> kind & 1]


def values_in(word):
    return {PACKER.values[kind] for kind in kinds_in(word)}


def test_features_the_network_and_sampled_hands():
    models, space = djardin.built_in("champion").model(PACKER), look_space()
    model, seen, world = models[0], space.lists.scratch[0]["features"], space.world
    for seed, view in enumerate(views()):
        shown = PACKER.observe(view, seed)
        position = shown.tables, shown.hands, shown.rngs
        chance = sample_and_judge(PACKER.deck, models, *position, space)

        numbers, planes = seen["numbers"].astype(float), seen["planes"].tolist()
        rows = (model["by_kind"][plane, kinds_in(word)] for plane, word in enumerate(planes))
        wide = np.maximum(numbers @ model["by_number"] + np.vstack(list(rows)).sum(axis=0), 0)
        narrow = np.maximum(wide @ model["middle"] + model["middle_bias"], 0)
        logit = numbers @ model["linear"][seen["stage"]] + narrow @ model["last"]
        assert chance == pytest.approx(1 / (1 + np.exp(-logit)), abs=1e-4)

        offered = {card for card, _ in referee.placements(dict(view.table), PACKER.values, 32)}
        assert values_in(planes[features.OFFERED]) == offered
        assert values_in(planes[features.LAYABLE]) == offered & set(view.hand)
        assert values_in(planes[features.TOPS]) == set(view.table.values())

        hands = world.hands[0, : len(view.hand_sizes)]
        others = np.delete(hands, view.seat)
        stock = np.bincount(world.stocks[0]["cards"][: view.stock_size], minlength=64)
        hidden = stock + others["counts"].sum(axis=0) + others["discarded"].sum(axis=0)
        assert tuple(hands["counts"].sum(axis=1)) == view.hand_sizes
        assert hidden.tolist() == PACKER.counts(view.unseen()).tolist()
