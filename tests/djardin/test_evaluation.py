"""The evaluation's kernels against plain arithmetic and the plain game."""

import djardin_referee as referee
import numpy as np
import pytest

from pioche import djardin
from pioche.engine.djardin.packed.packing import Batch, Positions, packer_for
from pioche.engine.jit.kernel import kernel
from pioche.solvers.djardin import features, training
from pioche.solvers.djardin.features import Model, resample
from pioche.solvers.djardin.search.lookahead import LookSpace, look_space, state_value

pytestmark = pytest.mark.kernels
PACKER = packer_for(djardin.Rules())


@kernel
def sample_and_judge(seen: Positions, model: Model, space: LookSpace) -> float:
    game, table = space.sampled, seen.tables[0]
    game.table, game.hands[table.seat] = table, seen.hands[0]
    resample(model, game, seen.rngs[0], False)
    return state_value(model, table, game.hands[: table.players], table.seat, space.scratch)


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
    model, space = djardin.built_in("champion").model(PACKER), look_space()
    seen, sampled = space.scratch.features, space.sampled
    for seed, view in enumerate(views()):
        chance = sample_and_judge(PACKER.observe(view, seed).packed, model, space)

        numbers, planes = seen.numbers.astype(float), seen.planes.tolist()
        rows = (model.by_kind[plane, kinds_in(word)] for plane, word in enumerate(planes))
        wide = np.maximum(numbers @ model.by_number + np.vstack(list(rows)).sum(axis=0), 0)
        narrow = np.maximum(wide @ model.middle + model.middle_bias, 0)
        logit = numbers @ model.linear[seen.stage] + narrow @ model.last
        assert chance == pytest.approx(1 / (1 + np.exp(-logit)), abs=1e-4)

        offered = {card for card, _ in referee.placements(dict(view.table), PACKER.values, 32)}
        assert values_in(planes[features.OFFERED]) == offered
        assert values_in(planes[features.LAYABLE]) == offered & set(view.hand)
        assert values_in(planes[features.TOPS]) == set(view.table.values())

        hands = sampled.hands[: len(view.hand_sizes)]
        others = np.delete(hands, view.seat)
        stock = np.bincount(sampled.stock.cards[: view.stock_size], minlength=64)
        hidden = stock + others["counts"].sum(axis=0) + others["discarded"].sum(axis=0)
        assert tuple(hands["counts"].sum(axis=1)) == view.hand_sizes
        assert hidden.tolist() == PACKER.counts(view.unseen()).tolist()


def test_the_second_network_learns_from_each_examples_own_game(monkeypatch):
    monkeypatch.setattr(training, "_TRACE_DECAY", 1.0)
    monkeypatch.setattr(training, "_SHARE_A_RIVAL", 0)
    monkeypatch.setattr(training, "_LONG_GAME", 1000)
    model, batch = djardin.built_in("champion").model(PACKER), Batch(PACKER, 2, 100)
    search = training.Search(model, model, training._NO_SEARCH, *training.champion_space())
    league = [djardin.built_in("greedy").choose]
    (*_, targets), scores = training._play(batch, search, league, np.random.default_rng(0))
    assert targets.tolist() == scores.tolist()
    # Every turn of a winner is an example, but for its last and the game's first.
    won = zip(batch.turns_taken, batch.tables["winner"], strict=True)
    turns = sum(max(taken[seat] - 1 - (seat == 0), 0) for taken, seat in won if seat >= 0)
    assert (targets == 1).sum() == turns > 50
