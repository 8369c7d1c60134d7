"""Djardin for PettingZoo and for Gymnasium."""

import copy
import functools
import logging
import operator
from collections.abc import Sequence
from contextlib import ExitStack
from threading import Event
from typing import Any

import numpy as np
from gymnasium import Env, spaces
from numpy.typing import NDArray
from pettingzoo import AECEnv

from pioche.engine.djardin.game import Game, derive_seed
from pioche.engine.djardin.rules import STANDARD, Replace, Rules, whole_number
from pioche.engine.errors import IllegalMoveError, PiocheError
from pioche.rl.episodes import Episodes
from pioche.rl.pictures import text_picture
from pioche.solvers.djardin.bots.base import BuiltIn
from pioche.solvers.djardin.hosting.naming import entrant
from pioche.solvers.djardin.hosting.processes import HostedPlayer, checked_turn_seconds, player_for
from pioche.solvers.djardin.hosting.seats import BotFault, Player
from pioche.solvers.djardin.steps import Observation

_RENDER_MODES = ["ansi", "rgb_array"]


class _Djardin:
    """`cards` are the deck's values; `actions` and `fields` name slices of an action mask and of
    an observation. With `automatic`, an agent whose hand can go out does so by the action `end`."""

    render_mode: str | None

    def _set_up(self, players: int, rules: Rules, render_mode: str | None, automatic: bool) -> None:
        if render_mode not in (None, *_RENDER_MODES):
            raise PiocheError(
                f'the render mode is "ansi", "rgb_array" or None, not {render_mode!r:.40}'
            )
        self._games = games = Episodes(players, rules, automatic)
        self.render_mode = render_mode
        self.cards, self.actions, self.fields = games.cards, games.actions, games.fields

    def __copy__(self) -> Any:
        """Two environments that shared one game would spoil it for each other."""
        return copy.deepcopy(self)

    def _new_observation_space(self) -> Any:
        games = self._games
        most = max(len(games.rules.deck), games.rules.max_turns)
        return spaces.Dict(
            observation=spaces.Box(0, most, (games.observation_size,), np.int16),
            action_mask=spaces.Box(0, 1, (games.action_count,), np.int8),
        )

    def _render(self, seat: int) -> Any:
        text = self.render_mode and self._games.text(seat)
        return text_picture(text, 24, 80) if text and self.render_mode == "rgb_array" else text


class MultiAgentEnv(_Djardin, AECEnv):
    """A PettingZoo environment in which every seat is an agent: `player_0`, `player_1`, ..."""

    metadata = {"name": "djardin_v1", "render_modes": _RENDER_MODES, "is_parallelizable": False}  # noqa: RUF012

    def __init__(
        self,
        players: int = 2,
        *,
        rules: Rules = STANDARD,
        render_mode: str | None = None,
        automatic: bool = False,
    ) -> None:
        self._set_up(players, rules, render_mode, automatic)
        self.possible_agents = agents = [f"player_{seat}" for seat in range(players)]
        self._seats = {agent: seat for seat, agent in enumerate(agents)}
        self.observation_spaces = {agent: self._new_observation_space() for agent in agents}
        self.action_spaces = {agent: spaces.Discrete(self._games.action_count) for agent in agents}

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Discrete:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self._games.deal(seed)
        self.agents = agents = list(self.possible_agents)
        self.rewards = dict.fromkeys(agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(agents, 0.0)
        self.terminations = dict.fromkeys(agents, False)
        self.truncations = dict.fromkeys(agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in agents}
        self._hand_on()

    def observe(self, agent: str) -> Observation:
        return self._games.observe(self._seats[agent])

    def step(self, action: int | None) -> None:
        if not getattr(self, "agents", None):
            raise IllegalMoveError("no game is under way: call reset()")
        if self.terminations[self.agent_selection]:
            self._was_dead_step(action)
        else:
            self._games.choose(action)
            self._hand_on()

    def render(self) -> Any:
        """The table, and the hand of the seat to move."""
        return self._render(self._games.seat)

    def close(self) -> None:
        """There is nothing to release."""

    def _hand_on(self) -> None:
        games = self._games
        self.agent_selection = self.possible_agents[games.seat]
        if games.is_over:
            for agent, seat in self._seats.items():
                self.rewards[agent], self.terminations[agent] = games.score(seat), True
                self.infos[agent] = {"forfeited": seat == games.forfeiter}
            self._accumulate_rewards()


class SingleAgentEnv(_Djardin, Env[Observation, np.int64]):
    """A Gymnasium environment: one agent against any bots, named or given as in a match.

    `seat` is a number, "random", or None for each seat by turns, from one that the seed draws.
    So is `options["seat"]`.
    """

    metadata = {"render_modes": _RENDER_MODES, "render_fps": 1}  # noqa: RUF012

    def __init__(
        self,
        *opponents: object,
        rules: Rules = STANDARD,
        render_mode: str | None = None,
        seat: int | str | None = None,
        turn_seconds: float | None = None,
        automatic: bool = False,
    ) -> None:
        self._set_up(max(len(opponents), 1) + 1, rules, render_mode, automatic)
        self._wanted_seat = self._checked_seat(seat)
        self._opponents = _Opponents(opponents or ["greedy"], checked_turn_seconds(turn_seconds))
        self.observation_space = self._new_observation_space()
        self.action_space = spaces.Discrete(self._games.action_count)
        self._seat, self._is_running = 0, False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        games = self._games
        seat = self._checked_seat((options or {}).get("seat", self._wanted_seat))
        if seed is None and games.shuffle < 0:  # So that reset(seed=np_random_seed) repeats it.
            known = self.np_random_seed
            games.deal(known if known >= 0 else self.np_random.integers(2**63))
        else:
            games.deal(seed)
        super().reset(seed=seed if seed is None else operator.index(seed))
        if seat is None:
            seat = (derive_seed("seat", games.seed) + games.shuffle) % games.players
        self._seat = int(self.np_random.integers(games.players) if seat == "random" else seat)
        self._is_running = True
        self._opponents.begin(games, self._seat)
        return self._observe(), {"seat": self._seat}

    def step(self, action: int | np.int64) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        games, seat = self._games, self._seat
        if not self._is_running:
            raise IllegalMoveError("no game is under way: call reset()")
        if not games.is_over and games.choose(action) and not games.is_over:
            self._opponents.reply(games, seat)
        if not games.is_over:
            return self._observe(), 0.0, False, False, {}
        self._is_running = False
        info: dict[str, Any] = {"forfeited": seat == games.forfeiter}
        if self._opponents.cause:
            info["opponent_forfeited"] = self._opponents.cause
        return self._observe(), games.score(seat), True, False, info

    def close(self) -> None:
        self._opponents.close()

    def _checked_seat(self, seat: Any) -> int | str | None:
        if seat is None or (isinstance(seat, str) and seat == "random"):
            return seat
        return whole_number('the seat, unless it is "random",', seat, 0, self._games.players - 1)

    def action_masks(self) -> NDArray[np.int8]:
        """The legal actions, under the name that sb3-contrib asks for."""
        mask = self._games.mask(self._seat)
        # A game that a bot wins before the agent's first turn still takes a step, and so counts.
        if self._is_running and self._games.is_over:
            mask[self.actions["end"]] = 1
        return mask

    def render(self) -> Any:
        """The table, and the agent's hand."""
        return self._render(self._seat)

    def _observe(self) -> Observation:
        seen = self._games.observation(self._seat)
        return {"observation": seen, "action_mask": self.action_masks()}


def make_env(
    opponents: object = (), *, seat: int | str | None = "random", **options: Any
) -> SingleAgentEnv:
    """For `gymnasium.make`, which passes keywords only. `opponents` is a bot or a list of them."""
    bots = opponents if isinstance(opponents, list | tuple) else [opponents]
    return SingleAgentEnv(*bots, seat=seat, **options)


make_env.metadata = SingleAgentEnv.metadata  # type: ignore[attr-defined]


class _Opponents:
    """Bots in their order after the agent. Users' bots need views, so a plain game runs beside."""

    def __init__(self, bots: Sequence[object], turn_seconds: float | None) -> None:
        self._bots: list[Any] = [entrant(_as_maker(bot)) for bot in bots]
        self._turn_seconds = turn_seconds
        self._players: dict[int, Player] = {}
        self._seeds = [0] * len(bots)
        self._needs_views = not all(isinstance(bot, BuiltIn) for bot in self._bots)
        self._has_warned = False
        self.cause: str | None = None  # Of a bot's forfeit.
        with ExitStack() as on_failure:
            on_failure.callback(self.close)
            for index in range(len(bots)) if self._needs_views else ():
                self._player(index)
            on_failure.pop_all()

    def __getstate__(self) -> dict[str, Any]:
        """A process cannot be copied, so the copy starts its own when it needs one."""
        local = {n: each for n, each in self._players.items() if not isinstance(each, HostedPlayer)}
        return {**vars(self), "_players": local}

    def close(self) -> None:
        while self._players:
            self._players.popitem()[1].close()

    def begin(self, games: Episodes, own_seat: int) -> None:
        self.cause = None
        if self._needs_views:
            self._plain: Game = games.as_dealt()
            for index in range(len(self._bots)):
                self._seeds[index] = games.bot_seed((own_seat + 1 + index) % games.players)
                self._player(index).sit(self._seeds[index])
        self._play(games, own_seat)

    def reply(self, games: Episodes, own_seat: int) -> None:
        """The agent has ended a turn."""
        if self._needs_views:
            game, move = self._plain, games.last_move()
            is_pile = isinstance(move, tuple)
            self._plain = game.apply(Replace()).cover(move) if is_pile else game.apply(move)
        self._play(games, own_seat)

    def _play(self, games: Episodes, own_seat: int) -> None:
        """Until the agent's turn comes, or the game ends."""
        while games.seat != own_seat and not games.is_over:
            index = (games.seat - own_seat - 1) % games.players
            if not self._needs_views:
                games.let_bot_move(self._bots[index])
                continue
            before = self._plain
            try:
                self._plain = self._player(index).take_turn(before, Event())
                games.make_turn(self._plain.turns[len(before.turns)])
            except BotFault as fault:
                games.forfeiter, self.cause = games.seat, str(fault)
                if not self._has_warned:  # Or a broken opponent would pass for a beaten one.
                    logging.getLogger("pioche").warning(f"{self._bots[index]} forfeits: {fault}")
                    self._has_warned = True

    def _player(self, index: int) -> Player:
        if index not in self._players:
            self._players[index] = player_for(self._bots[index], self._turn_seconds, Event())
            self._players[index].sit(self._seeds[index])
        return self._players[index]


def _as_maker(bot: object) -> object:
    """An instance plays every game itself, so that its owner may change it between them."""
    is_instance = hasattr(bot, "act") and not isinstance(bot, BuiltIn) and not callable(bot)
    return functools.partial(_same, bot) if is_instance else bot


def _same(bot: object) -> object:
    return bot
