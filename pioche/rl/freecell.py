"""FreeCell for Gymnasium: one game, or many that step together."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
from gymnasium import Env, spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from pioche.engine.errors import IllegalMoveError, PiocheError
from pioche.engine.freecell.board import LAST_DEAL, Board
from pioche.engine.freecell.notation.drawing import board_text
from pioche.engine.freecell.packed.position import TO_EMPTY
from pioche.engine.freecell.rules import CARDS, SUITS, Rules, given_rules
from pioche.rl.pictures import text_picture
from pioche.solvers.freecell.batch import ACTIONS, FACTS, WAIT, Batch

Observation = dict[str, NDArray[np.int8]]
Info = dict[str, Any]
Flags = NDArray[np.bool_]

# Random deals lie above those that people play and publish results on.
_FIRST_RANDOM_DEAL = 2_000_000_001
_MAX_STEPS = 300
_METADATA = {"render_modes": ["ansi", "rgb_array"], "render_fps": 1}
_NO_GAME = "No game is under way: call reset()."


class FreeCellVectorEnv(VectorEnv):
    """Many games on one `Batch`. The step after a game's last deals the next, and gives 0."""

    metadata = _METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int = 1,
        *,
        rules: Rules | None = None,
        automatic: bool = False,
        max_steps: int = _MAX_STEPS,
        max_episode_steps: int | None = None,  # Gymnasium's name for it.
        render_mode: str | None = None,
    ) -> None:
        max_steps = max_steps if max_episode_steps is None else max_episode_steps
        for name, count in ("num_envs", num_envs), ("max_steps", max_steps):
            if not isinstance(count, Integral) or count < 1:
                raise PiocheError(f"{name} must be a whole number above 0, not {count!r:.40}.")
        self.num_envs, self._max_steps = num_envs, max_steps
        if render_mode not in (None, "ansi", "rgb_array"):
            raise PiocheError(f'The render mode is "ansi" or "rgb_array", not {render_mode!r:.40}.')
        self._rules, self._automatic, self.render_mode = given_rules(rules), automatic, render_mode
        self._own_generators: dict[int, np.random.Generator] = {}  # Of games seeded one by one.
        self.single_action_space = spaces.Discrete(ACTIONS)
        self.single_observation_space = spaces.Dict(
            observation=spaces.Box(0, TO_EMPTY, (CARDS, FACTS), np.int8),
            action_mask=spaces.Box(0, 1, (ACTIONS,), np.int8),
        )
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self._batch: Batch | None = None
        self._steps, self._ended = np.zeros(num_envs, np.int64), np.zeros(num_envs, np.bool_)

    @property
    def batch(self) -> Batch:
        """The positions now."""
        if self._batch is None:
            raise IllegalMoveError(_NO_GAME)
        return self._batch

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[Observation, Info]:
        """Deal at random, or the numbers of `options["deal"]`.

        `seed` may be a list, with one for each game. `options["reset_mask"]` chooses the games.
        """
        options, count = options or {}, self.num_envs
        if unknown := set(options) - {"deal", "reset_mask"}:
            raise PiocheError(
                f'The options are "deal" and "reset_mask", not {unknown.pop()!r:.40}.'
            )
        games = np.asarray(options.get("reset_mask", np.ones(count, np.bool_)))
        if games.shape != (count,) or games.dtype != np.bool_ or not games.any():
            raise PiocheError(f"reset_mask must be {count} booleans, and one at least true.")
        deals = np.atleast_1d(options["deal"]) if "deal" in options else None
        if deals is not None and len(deals) != count:
            raise PiocheError(f"{len(deals)} deals were given for {count} games.")
        self._seed(seed, games)
        info = self._deal(games, deals)
        self._ended = self._ended & ~games
        return self._observe(), info

    def step(
        self, actions: ArrayLike
    ) -> tuple[Observation, NDArray[np.float64], Flags, Flags, Info]:
        before, dealing, chosen = self.batch, self._ended, np.asarray(actions)
        if chosen.shape != (self.num_envs,) or chosen.dtype.kind not in "iu":
            raise PiocheError(f"Give {self.num_envs} whole numbers as actions, one for each game.")
        chosen = chosen.astype(np.int64)
        is_legal = before.legal_mask()[np.arange(self.num_envs), chosen % ACTIONS]
        is_legal &= (chosen >= 0) & (chosen < ACTIONS) & ~dealing
        self._batch = before.step(np.where(is_legal, chosen, WAIT), automatic=self._automatic)
        rewards = (self._batch.cards_home - before.cards_home) / (SUITS * self._rules.ranks)
        self._steps += 1
        info = self._deal(dealing) if dealing.any() else {}
        seen, forfeited = self._observe(), ~(is_legal | dealing)
        # A deal with no move at all still takes a step, so that every episode has one.
        terminated = forfeited | ~(seen["action_mask"].any(axis=1) | dealing)
        truncated = (self._steps >= self._max_steps) & ~terminated
        self._ended = terminated | truncated
        for name, flags in ("won", self._batch.is_won), ("forfeited", forfeited):
            info[name], info[f"_{name}"] = flags, self._ended.copy()
        return seen, rewards, terminated, truncated, info

    def action_masks(self) -> Flags:
        return self.batch.legal_mask()

    def render(self) -> Any:
        draw = _picture if self.render_mode == "rgb_array" else str
        return tuple(map(draw, self.batch)) if self.render_mode else None

    def _seed(self, seed: Any, games: Flags) -> None:
        if isinstance(seed, Integral):
            super().reset(seed=int(seed))
            self._own_generators.clear()
        elif seed is not None:
            if np.shape(seed) != (self.num_envs,):
                raise PiocheError(f"Give one seed, or a list of {self.num_envs}.")
            for game in np.flatnonzero(games).tolist():
                if seed[game] is not None:
                    self._own_generators[game] = np.random.default_rng(seed[game])

    def _deal(self, games: Flags, deals: NDArray[Any] | None = None) -> Info:
        if deals is None:
            deals, limits = np.zeros(self.num_envs, np.int64), (_FIRST_RANDOM_DEAL, LAST_DEAL + 1)
            deals[games] = self.np_random.integers(*limits, int(games.sum()))
            for game in np.flatnonzero(games).tolist() if self._own_generators else ():
                deals[game] = self._own_generators.get(game, self.np_random).integers(*limits)
        dealt = Batch.deal(deals[games], self._rules)
        if not games.all():
            rows = np.where(games, self.num_envs + np.cumsum(games) - 1, np.arange(self.num_envs))
            dealt = Batch([self.batch, dealt])[rows]
        self._batch, self._steps[games] = dealt, 0
        return {"deal": deals, "_deal": games}

    def _observe(self) -> Observation:
        mask = self.batch.legal_mask().view(np.int8)
        return {"observation": self.batch.encode(), "action_mask": mask}


class FreeCellEnv(Env[Observation, np.int64]):
    """One game. Each card that goes home earns its share of 1; an illegal action forfeits."""

    metadata = _METADATA

    def __init__(
        self,
        *,
        rules: Rules | None = None,
        automatic: bool = False,
        max_steps: int = _MAX_STEPS,
        render_mode: str | None = None,
    ) -> None:
        self._games = FreeCellVectorEnv(
            rules=rules, automatic=automatic, max_steps=max_steps, render_mode=render_mode
        )
        self.action_space = self._games.single_action_space
        self.observation_space = self._games.single_observation_space
        self.render_mode, self._is_running = render_mode, False

    @property
    def board(self) -> Board:
        """The position now."""
        return self._games.batch[0]

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observation, Info]:
        """Deal at random, or as `options={"deal": 617}` says."""
        super().reset(seed=seed)
        self._games.np_random = self.np_random
        seen, info = self._games.reset(options=options)
        self._is_running = True
        return _only(seen), {"deal": int(info["deal"][0])}

    def step(self, action: int | np.int64) -> tuple[Observation, float, bool, bool, Info]:
        if not self._is_running:
            raise IllegalMoveError(_NO_GAME)
        seen, rewards, terminated, truncated, info = self._games.step(np.array([action]))
        self._is_running = not (terminated[0] or truncated[0])
        end = {name: bool(info[name][0]) for name in ("won", "forfeited") if not self._is_running}
        return _only(seen), float(rewards[0]), bool(terminated[0]), bool(truncated[0]), end

    def action_masks(self) -> Flags:
        """The legal actions, under the name that sb3-contrib asks for."""
        return self._games.action_masks()[0]

    def render(self) -> Any:
        return self._games.render()[0] if self.render_mode else None


def _picture(board: Board) -> NDArray[np.uint8]:
    """Of one size for every position, as a video needs."""
    rules = board.rules
    longest = SUITS * rules.ranks // rules.columns + rules.ranks
    return text_picture(board_text(board), longest + 6, 48)


def _only(seen: Observation) -> Observation:
    return {name: rows[0] for name, rows in seen.items()}
