"""Learning a bot's weights by self-play: play a generation of games, fit to them, and repeat."""

import functools
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import cycle
from threading import Event
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pioche.engine.djardin.game import derive_seed
from pioche.engine.djardin.packed.packing import Batch, Observations, packer_for
from pioche.engine.djardin.packed.state import KINDS, NO_CARD, NOBODY, Move, PackedTable, Rng
from pioche.engine.djardin.rules import MAX_PLAYERS, SQUARE, Rules
from pioche.engine.jit.types import Array, column, new, zeros
from pioche.solvers.djardin.bots.searching import Champion1
from pioche.solvers.djardin.bots.simple import Greedy, Patient
from pioche.solvers.djardin.evaluation import (
    LATER,
    NETWORK,
    Weights,
    build_model,
    shape_of,
    standard_kinds,
)
from pioche.solvers.djardin.features import STAGES, Features
from pioche.solvers.djardin.search.champion import Search, Settings, champion_space, rate_moves
from pioche.solvers.djardin.search.lookahead import look_space
from pioche.solvers.djardin.search.shortlist import WON, Effort
from pioche.solvers.djardin.selfplay import Example, Revealed, SelfPlay, play_examples

_BATCH = 512  # Examples for each step of Adam.
_GAMES_A_CALL = 100  # Few enough that Ctrl-C is seen soon.
_REPLAYED = 3  # Generations whose examples are kept.
MAX_TURNS = 60  # An untrained model would otherwise exchange for ever.
# For the second network.
GENERATIONS = 12
_GAMES_A_BATCH = 200
_PLAYERS = (2, 2, 2, 3, 2, 2, 2, 4, 2, 2)  # In one batch after another.
_NO_SEARCH = Settings(Effort(4, 1, 5_000), samples=0, win_nodes=500)
_BRIEF = Settings(Effort(12, 1, 20_000, True), samples=48)
_TRACE_DECAY = 0.3  # λ of TD(λ).
_RATES = 0.0005, 0.0001  # For each pass over the examples.
_LATER_REPLAYED = 6
_SHARE_A_RIVAL = 0.08  # Of the games, in which one seat is that member's of the league.
_LONG_GAME = 3  # Rounds. Later turns are rare, so each counts twice.


Generations = Iterator[tuple[Weights, float]]  # The weights after each, and their cross-entropy.


class Examples(NamedTuple):
    numbers: NDArray[np.float32]
    planes: NDArray[np.int64]
    stages: NDArray[np.int64]
    targets: NDArray[np.float32]

    @classmethod
    def of(cls, features: Array[Features], targets: NDArray[np.float32]) -> "Examples":
        kept = column(features, Features.one) == 1
        fields = Features.numbers, Features.planes, Features.stage
        numbers, planes, stages = (column(features, field)[kept] for field in fields)
        return cls(numbers, planes, stages, targets[kept])

    @classmethod
    def joined(cls, parts: list["Examples"]) -> "Examples":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


class Adam:
    def __init__(self) -> None:
        self._steps = 0
        self._means: Weights = {}
        self._squares: dict[str, NDArray[np.floating]] = {}

    def step(self, weights: Weights, gradients: Weights, rate: float) -> None:
        self._steps += 1
        size = np.float32(rate * np.sqrt(1 - 0.999**self._steps) / (1 - 0.9**self._steps))
        for name, gradient in gradients.items():
            gradient = gradient + 1e-5 * weights[name]  # Weight decay.
            mean = self._means[name] = 0.9 * self._means.get(name, 0) + 0.1 * gradient
            square = 0.999 * self._squares.get(name, 0) + 0.001 * gradient * gradient + 1e-18
            self._squares[name] = square
            weights[name] -= size * mean / np.sqrt(square)
            weights[name][np.abs(weights[name]) < 1e-7] = 1e-7  # Denormal numbers are slow.


def fit(
    weights: Weights,
    examples: Examples,
    nearest: NDArray[np.intp],
    optimiser: Adam,
    rate: float,
    rng: np.random.Generator,
) -> float:
    """One pass over the examples; returns the mean loss. `nearest` is `standard_kinds`."""
    if not len(examples.targets):
        return 0.0
    order = rng.permutation(len(examples.targets))
    losses = []
    for rows in np.array_split(order, max(1, len(order) // _BATCH)):
        loss, gradients = _gradients(
            weights, Examples._make(part[rows] for part in examples), nearest
        )
        optimiser.step(weights, gradients, rate)
        losses.append(loss)
    return float(np.mean(losses))


def _gradients(
    weights: Weights, batch: Examples, nearest: NDArray[np.intp]
) -> tuple[float, Weights]:
    """The mean cross-entropy of `evaluate` on a batch, and its gradient."""
    numbers, planes, stages, targets = batch
    logits = (weights["linear"][stages] * numbers).sum(axis=1)
    if "last" in weights:
        bits = np.unpackbits(planes.astype("<i8").view(np.uint8), axis=1, bitorder="little")
        kinds = bits.reshape(len(bits), -1, KINDS)[:, :, : len(nearest)].astype(np.float32)
        kinds = kinds.reshape(len(bits), -1)
        by_kind = weights["by_kind"][:, nearest].reshape(kinds.shape[1], -1)
        wide = np.maximum(numbers @ weights["by_number"] + kinds @ by_kind, 0)
        narrow = np.maximum(wide @ weights["middle"] + weights["middle_bias"], 0)
        logits += narrow @ weights["last"]
    errors = (0.5 + 0.5 * np.tanh(logits / 2) - targets) / len(targets)
    gradients = {"linear": (np.eye(STAGES, dtype=np.float32)[stages].T * errors) @ numbers}
    if "last" in weights:
        at_narrow = np.outer(errors, weights["last"]) * (narrow > 0)
        at_wide = (at_narrow @ weights["middle"].T) * (wide > 0)
        gradients["last"] = errors @ narrow
        gradients["middle"] = wide.T @ at_narrow
        gradients["middle_bias"] = at_narrow.sum(axis=0)
        gradients["by_number"] = numbers.T @ at_wide
        by_own_kind = (kinds.T @ at_wide).reshape(planes.shape[1], len(nearest), -1)
        uses = np.eye(weights["by_kind"].shape[1], dtype=np.float32)[nearest]
        gradients["by_kind"] = uses.T @ by_own_kind
    return float(np.mean(np.logaddexp(0, logits) - targets * logits)), gradients


class Recipe(NamedTuple):
    generations: int
    network: bool
    inference: bool
    rate: float
    self_play: SelfPlay


RECIPES = {
    "expectimax": Recipe(24, False, False, 0.01, SelfPlay(Effort(4, 3, 2000), 0.1, 0.7, 0.5, 0.15)),
    "champion": Recipe(250, True, True, 0.002, SelfPlay(Effort(4, 4, 2000), 0.08, 0.5, 0.4, 0.15)),
}


def _train(recipe: Recipe, seed: int, games: int, rules: Rules) -> Generations:
    rng = np.random.default_rng(derive_seed("training", seed))
    weights = _first_weights(recipe, rng)
    packer = packer_for(rules)
    nearest = standard_kinds(packer)
    self_play = recipe.self_play._replace(most_players=_seats(rules))
    space, dealer = look_space(), new(Rng)
    dealer.state = int(rng.integers(2**63))
    room = 4 * packer.rules.max_turns * (_GAMES_A_CALL + 1)
    examples, reveals = zeros(Example, room), zeros(Revealed, room)
    replay: deque[Examples] = deque(maxlen=_REPLAYED)
    optimiser, inference = Adam(), _Inference(nearest)
    for generation in range(recipe.generations):
        model = build_model(weights, packer)
        parts = []
        for first in range(0, games, _GAMES_A_CALL):
            count = min(_GAMES_A_CALL, games - first)
            made, revealed = play_examples(
                model, dealer, count, self_play, space, examples, reveals
            )
            features, targets = column(examples, Example.features), column(examples, Example.target)
            parts.append(Examples.of(features[:made], targets[:made]))
            if recipe.inference:
                inference.observe(weights["likelihood"], reveals[:revealed])
        replay.append(Examples.joined(parts))
        if recipe.inference:
            weights["likelihood"] = inference.revised()
        progress = generation / recipe.generations
        rate = recipe.rate * (0.02 + 0.49 * (1 + np.cos(np.pi * progress)))
        yield weights, fit(weights, Examples.joined(list(replay)), nearest, optimiser, rate, rng)


def _seats(rules: Rules) -> int:
    return min((len(rules.deck) - len(SQUARE)) // rules.hand_size, MAX_PLAYERS)


def _first_weights(recipe: Recipe, rng: np.random.Generator) -> Weights:
    weights = {
        "linear": np.zeros(shape_of("linear")),
        "likelihood": np.ones(shape_of("likelihood")),
    }
    if recipe.network:
        spreads = dict(zip(NETWORK, (0.2, 0.03, 0.15, 0.0, 0.05), strict=True))
        weights |= {name: rng.normal(0, spreads[name], shape_of(name)) for name in NETWORK}
    return {name: array.astype(np.float32) for name, array in weights.items()}


class _Inference:
    """Fits the likelihoods by iterative scaling: cards held over cards expected, in each cell."""

    _FADING = 0.85  # Each generation.
    _PRIOR = 2.0  # Cards, spread as over all kinds with the same situation and clue.

    def __init__(self, nearest: NDArray[np.intp]) -> None:
        self._nearest = nearest
        self._held = np.zeros(shape_of("likelihood"))
        self._exposure = np.zeros(shape_of("likelihood"))

    def observe(self, likelihood: NDArray[np.float32], reveals: Array[Revealed]) -> None:
        clues, unseen, held = (
            np.asarray(column(reveals, field))[:, : len(self._nearest)]
            for field in (Revealed.clues, Revealed.unseen, Revealed.held)
        )
        where = column(reveals, Revealed.situation).reshape(-1, 1), clues, self._nearest
        cells = np.ravel_multi_index(where, likelihood.shape)
        share = held.sum(axis=1) / (likelihood.ravel()[cells] * unseen).sum(axis=1)
        for total, amounts in ((self._held, held), (self._exposure, unseen * share[:, None])):
            total += np.bincount(cells.ravel(), amounts.ravel(), total.size).reshape(total.shape)

    def revised(self) -> NDArray[np.float32]:
        held, exposure = (
            total.sum(axis=2, keepdims=True) for total in (self._held, self._exposure)
        )
        pooled = (held + 1) / (exposure + 1)
        likelihood = (self._held + self._PRIOR) / (self._exposure + self._PRIOR / pooled)
        self._held *= self._FADING
        self._exposure *= self._FADING
        return likelihood.astype(np.float32)


Player = Callable[[Observations, Array[int], Event], None]  # As a built-in bot's `choose`.


def _train_later(
    evaluation: Weights, seed: int, generations: int, games: int, rules: Rules
) -> Generations:
    """Learn `champion`'s second network: the chance to win of a seat that cannot go out now.

    It starts as a copy of the evaluation. The first generations play by the evaluation alone, which
    is quick; the rest search, against a league of other bots and of their own past versions.
    """
    rng = np.random.default_rng(derive_seed("training later", seed))
    packer = packer_for(rules)
    later = {name: array.copy() for name, array in evaluation.items() if name != "likelihood"}
    model, optimiser, nearest = build_model(evaluation, packer), Adam(), standard_kinds(packer)
    league: list[Player] = [Greedy().choose]
    replay: deque[Examples] = deque(maxlen=_LATER_REPLAYED)
    for generation in range(generations):
        searches = generation >= generations // 2
        settings, count = (_BRIEF, games // 2 + 1) if searches else (_NO_SEARCH, games)
        search = Search(model, build_model(later, packer), settings, *champion_space())
        if generation == generations // 2:
            league += [Patient().choose, *[Champion1(samples=32, width=12, beam=1).choose] * 3]
            replay.clear()
        parts = []
        for first, players in zip(range(0, count, _GAMES_A_BATCH), cycle(_PLAYERS)):
            batch = Batch(packer, min(players, _seats(rules)), min(_GAMES_A_BATCH, count - first))
            parts.append(_play(batch, search, league, rng))
        examples, scores = zip(*parts, strict=True)
        replay.append(_unbiased(Examples.joined(list(examples)), np.concatenate(scores)))
        for rate in _RATES:
            loss = fit(later, Examples.joined(list(replay)), nearest, optimiser, rate, rng)
        if searches:
            league.append(functools.partial(_choose_by, search))
        yield evaluation | {LATER + name: array for name, array in later.items()}, loss


def _choose_by(search: Search, seen: Observations, games: Array[int], stop: Event) -> None:
    for game in games.tolist():
        rate_moves(seen.packed, game, search)


def _unbiased(examples: Examples, scores: NDArray[np.float32]) -> Examples:
    """The best of sampled values is too high, and that optimism would feed on itself."""
    excess = (examples.targets - scores).sum() / max(len(scores), 1)
    return examples._replace(targets=np.clip(examples.targets - np.float32(excess), 0, 1))


def _play(
    batch: Batch, search: Search, league: list[Player], rng: np.random.Generator
) -> tuple[Examples, NDArray[np.float32]]:
    """Examples whose targets are λ-returns, and the score that each went on to get."""
    games, players = batch.hands.shape
    batch.deal(rng.integers(2**63, size=games), rng.integers(2**63, size=(games, players)))
    myself, share = len(league), min(_SHARE_A_RIVAL * len(league), 0.5)
    seating, meets = np.full((games, players), myself), np.flatnonzero(rng.random(games) < share)
    seating[meets, rng.integers(players, size=len(meets))] = rng.integers(myself, size=len(meets))
    seen, rounds = batch.seen, []
    over, drawn = column(seen.tables, PackedTable.over), column(seen.tables, PackedTable.drawn)
    turns, seats = column(seen.tables, PackedTable.turns), column(seen.tables, PackedTable.seat)
    while not over.all():
        for rival, choose in enumerate(league):
            if len(waiting := batch.call(rival, seating)):
                choose(seen, waiting, Event())
                batch.make_moves(waiting)
        waiting = batch.call(myself, seating).copy()  # The next call reuses its array.
        features = zeros(Features, len(waiting))
        for index, game in enumerate(waiting.tolist()):
            rate_moves(seen.packed, game, search)
            features[index] = search.state.scratch.features
        values = column(seen.moves, Move.value)[waiting]
        is_later = (drawn[waiting] == NO_CARD) & (turns[waiting] > 0) & (values < WON)
        copies = is_later * (1 + (turns[waiting] >= _LONG_GAME * players))
        kept = np.repeat(np.arange(len(waiting)), copies)
        rounds.append(((waiting, seats[waiting]), values, features, kept))
        batch.make_moves(waiting)
    winners, parts, scored = column(seen.tables, PackedTable.winner).reshape(-1, 1), [], []
    scores = np.where(winners == NOBODY, 1 / players, winners == np.arange(players))
    returns = scores.astype(np.float32)
    for movers, values, features, kept in reversed(rounds):
        returns[movers] += (1 - _TRACE_DECAY) * (values - returns[movers])
        parts.append(Examples.of(features[kept], returns[movers][kept]))
        scored.append(scores[movers][kept])
    return Examples.joined(parts), np.concatenate(scored, dtype=np.float32)


class Training:
    """Iterating it trains, and gives the weights and their loss after each generation."""

    def __init__(
        self, bot: str, seed: int, generations: int | None, games: int, rules: Rules
    ) -> None:
        rules.check_players(2)
        self._recipe = RECIPES[bot]._replace(generations=generations or RECIPES[bot].generations)
        self._later = min(GENERATIONS, self._recipe.generations) * (bot == "champion")
        self._seed, self._games = seed, games
        self._rules = replace(rules, max_turns=min(rules.max_turns, MAX_TURNS))
        self.games = len(self) * games

    def __len__(self) -> int:
        return self._recipe.generations + self._later

    def __iter__(self) -> Generations:
        weights: Weights = {}
        for weights, loss in _train(self._recipe, self._seed, self._games, self._rules):
            yield weights, loss
        if self._later:
            yield from _train_later(weights, self._seed, self._later, self._games, self._rules)
