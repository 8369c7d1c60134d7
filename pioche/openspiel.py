"""Djardin as an OpenSpiel game. Needs the `openspiel` extra.

After `import pioche.openspiel`, `pyspiel.load_game("djardin")` gives it. The actions are those of
the learning environments, and a chance outcome is a card's index among the deck's values.
"""

import dataclasses
import functools
from collections import Counter
from collections.abc import Callable
from math import comb, prod
from typing import Any, NamedTuple, Self

import numpy as np

from pioche.engine.djardin.game import Game, View, lay_out, without
from pioche.engine.djardin.notation import parse_number, split_words
from pioche.engine.djardin.positions import sample_game
from pioche.engine.djardin.rules import (
    MATHABLE,
    MAX_PLAYERS,
    SQUARE,
    STANDARD,
    Action,
    Exchange,
    Place,
    Play,
    Replace,
    Rules,
    coordinates,
)
from pioche.engine.errors import IllegalMoveError, PiocheError
from pioche.engine.extras import needs_extra
from pioche.solvers.djardin.steps import Steps, steps_at

with needs_extra("openspiel", "OpenSpiel's Djardin"):
    import pyspiel

__all__ = ["DjardinGame", "DjardinState", "as_bot"]

Cards = tuple[int, ...]
_REMEMBERED_NODES = 2**16  # Algorithms such as CFR walk a small game's tree again and again.


def _parameters(rules: Rules, players: int, square: Cards = ()) -> dict[str, Any]:
    """As OpenSpiel can print them and read them back. It would take a bare "+-" for a number."""
    return vars(rules) | {
        "deck": "standard" if rules.deck == MATHABLE else " ".join(map(str, rules.deck)),
        "max_exchange": rules.max_exchange or 0,
        "operations": rules.operations + " " * (rules.operations in "+-"),
        "players": players,
        "square": " ".join(map(str, square)) or "dealt",
    }


_TYPE = pyspiel.GameType(
    short_name="djardin",
    long_name="Mathable Djardin",
    dynamics=pyspiel.GameType.Dynamics.SEQUENTIAL,
    chance_mode=pyspiel.GameType.ChanceMode.EXPLICIT_STOCHASTIC,
    information=pyspiel.GameType.Information.IMPERFECT_INFORMATION,
    utility=pyspiel.GameType.Utility.ZERO_SUM,
    reward_model=pyspiel.GameType.RewardModel.TERMINAL,
    max_num_players=MAX_PLAYERS,
    min_num_players=2,
    provides_information_state_string=True,
    provides_information_state_tensor=False,
    provides_observation_string=True,
    provides_observation_tensor=True,
    parameter_specification=_parameters(STANDARD, 2),
)


class _Draw(NamedTuple):
    """`size` cards to take from `pool`. They come in ascending order, so a set is one path."""

    pool: Cards
    size: int
    settled: Cards  # What came before: the deal so far, or the last cards of a stock.
    action: Exchange | Replace | None = None  # None for the deal.
    cards: Cards = ()

    def chances(self) -> dict[int, float]:
        """For each next card, the share of the possible sets that go on with it."""
        copies, taken, left = Counter(self.pool), Counter(self.cards), self.size - len(self.cards)
        sets, higher = {}, len(self.pool)
        for card in sorted(copies):
            higher -= copies[card]
            if card >= max(self.cards, default=0):
                lower = prod(comb(copies[other], n) for other, n in taken.items() if other < card)
                sets[card] = lower * sum(
                    comb(copies[card], taken[card] + more) * comb(higher, left - more)
                    for more in range(1, left + 1)
                )
        total = sum(sets.values())
        return {card: number / total for card, number in sets.items() if number}


@dataclasses.dataclass(frozen=True, eq=False)
class _Node:
    """A point of the game's tree. It never changes, so copies of a state share it."""

    rules: Rules
    square: Cards  # Empty if it is dealt.
    memories: tuple[str, ...]  # By seat: its own exchanges, which a view forgets.
    game: Any = None  # The `Game` before the turn so far; None during the deal.
    choices: tuple[int, ...] = ()
    draw: _Draw | None = None

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def steps(self) -> Steps:
        steps = steps_at(self.game)
        for choice in self.choices:
            steps.choose(choice)
        return steps

    @functools.cached_property
    def player(self) -> int:
        if self.draw:
            return pyspiel.PlayerId.CHANCE
        return pyspiel.PlayerId.TERMINAL if self.game.over else self.game.seat

    @functools.cached_property
    def outcomes(self) -> dict[int, float]:
        values = sorted(set(self.rules.deck))
        return (
            {values.index(card): p for card, p in self.draw.chances().items()} if self.draw else {}
        )

    @functools.cached_property
    def legal(self) -> list[int]:
        """Discards come in ascending order too."""
        steps = self.steps()
        mask, discards = steps.mask(self.game.seat), steps.actions["discard"]
        if self.choices and discards.start <= self.choices[-1] < discards.stop:
            mask[: self.choices[-1]] = 0
        return np.flatnonzero(mask).tolist()

    @functools.cached_property
    def information(self) -> list[str]:
        """By seat: all that it has seen and done."""
        return [self.seen_by(seat, recalling=True) for seat in range(len(self.memories))]

    def seen_by(self, seat: int, recalling: bool) -> str:
        if self.game is None:
            return f"seat {seat} waits for the deal"
        view = self.game.view(seat)
        lines = [f"seat {seat} holds {view.hand}"]
        if recalling:
            lines += [f"square {tuple(view.opening.values())}{self.memories[seat]}"]
            lines += [f"{t.kind} {list(map(tuple, t.placements)) or t.size}" for t in view.history]
        else:
            lines += [f"table {dict(sorted(view.table.items()))}", f"hands {view.hand_sizes}"]
        if seat == self.game.seat:
            lines.append(f"chose {self.choices}, drew {self.game.drawn}")
        return "\n".join(lines)

    def dealing(self, dealt: Cards) -> "_Node":
        """Each hand is one draw, and so is each card of the square."""
        size, players = self.rules.hand_size, len(self.memories)
        dealt += self.square * (len(dealt) == size * players)
        rest = without(self.rules.deck, dealt)
        if len(dealt) == size * players + len(SQUARE):
            return self.at(lay_out(dealt + rest, players, self.rules))
        count = size if len(dealt) < size * players else 1
        return dataclasses.replace(self, draw=_Draw(without(rest, self.square), count, dealt))

    def at(self, game: Game) -> "_Node":
        return _Node(self.rules, self.square, self.memories, game.skip_passes())

    def after_card(self, draw: _Draw, card: int) -> "_Node":
        if len(cards := (*draw.cards, card)) < draw.size:
            return dataclasses.replace(self, draw=draw._replace(cards=cards))
        if draw.action is None:
            return self.dealing(draw.settled + cards)
        memories = list(self.memories)
        memories[self.game.seat] += _memory(self.game.hands[self.game.seat], draw.action)
        after = self.game.step(draw.action, draw.settled + cards)
        return dataclasses.replace(self, memories=tuple(memories)).at(after)

    def after_move(self, move: Action | Place) -> "_Node":
        game = self.game
        if not isinstance(move, Exchange | Replace):
            return self.at(game.apply(move) if isinstance(move, Play) else game.cover(move))
        # The engine makes one of the possible draws, which shows how many cards come and whence.
        tried = game.step(move)
        drew = (tried.drawn,) if isinstance(move, Replace) else tried.turns[-1].drew
        settled = drew[: len(game.stock)] if len(drew) > len(game.stock) else ()
        rest = drew[len(settled) :]
        return dataclasses.replace(self, draw=_Draw(rest + tried.stock, len(rest), settled, move))


def _memory(hand: Cards, action: Action | None) -> str:
    return f", discarded {action.cards} of {hand}" if isinstance(action, Exchange) else ""


@functools.lru_cache(_REMEMBERED_NODES)
def _child(node: _Node, action: int) -> _Node:
    if node.player == pyspiel.PlayerId.TERMINAL or action not in (node.outcomes or node.legal):
        raise IllegalMoveError(f"the action {action} is not legal here")
    if node.draw:
        return node.after_card(node.draw, sorted(set(node.rules.deck))[action])
    steps = node.steps()
    if action == steps.actions["replace"].start:
        return node.after_move(Replace())
    if steps.choose(action):
        return node.after_move(steps.last_move())
    return dataclasses.replace(node, choices=(*node.choices, action))


class DjardinGame(pyspiel.Game):
    """`rules` are its `Rules`; `cards`, `actions` and `fields` are as in the environments."""

    def __init__(self, params: dict[str, Any] | None = None) -> None:
        given = _parameters(STANDARD, 2) | (params or {})
        players, square = given.pop("players"), _cards(given.pop("square"), "square", "dealt")
        deck = _cards(given["deck"], "deck", "standard") or MATHABLE
        given.update(deck=deck, max_exchange=given["max_exchange"] or None)
        rules = Rules(**given)
        steps = Steps(players, rules)
        if len(square) not in (0, len(SQUARE)):
            raise PiocheError(f"the square has {len(SQUARE)} cards, not {len(square)}")
        without(deck, square, "the deck")
        info = pyspiel.GameInfo(
            num_distinct_actions=steps.action_count,
            max_chance_outcomes=len(steps.cards),
            num_players=players,
            min_utility=-1 / (players - 1),
            max_utility=1.0,
            utility_sum=0.0,
            # A turn takes at most a step a card. A card takes two to lay, but is laid only once.
            max_game_length=(rules.max_turns + 2) * len(deck),
        )
        super().__init__(_TYPE, info, _parameters(rules, players, square))
        self.rules, self.cards = rules, steps.cards
        self.actions, self.fields = steps.actions, steps.fields
        self._root = _Node(rules, square, ("",) * players).dealing(())

    def __reduce__(self) -> tuple[Any, ...]:
        return DjardinGame, (self.get_parameters(),)

    def new_initial_state(self) -> "DjardinState":
        return DjardinState(self, self._root)

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> "_Observer":
        iig_obs_type = iig_obs_type or pyspiel.IIGObservationType(perfect_recall=False)
        is_a_seats = iig_obs_type.private_info == pyspiel.PrivateInfoType.SINGLE_PLAYER
        if params or not (iig_obs_type.public_info and is_a_seats):
            raise PiocheError("Djardin is observed as one seat sees it, and with no parameters")
        return _Observer({} if iig_obs_type.perfect_recall else self.fields)


def _cards(text: str, name: str, default: str) -> Cards:
    words = [] if text == default else split_words(text)
    return tuple(parse_number(word, f"the {name}") for word in words)


class DjardinState(pyspiel.State):
    """A win is worth 1, which the other seats lose in equal parts."""

    def __init__(self, game: DjardinGame, node: _Node) -> None:
        super().__init__(game)
        self._node = node

    def current_player(self) -> int:
        return self._node.player

    def is_terminal(self) -> bool:
        return self._node.player == pyspiel.PlayerId.TERMINAL

    def chance_outcomes(self) -> list[tuple[int, float]]:
        return list(self._node.outcomes.items())

    def _legal_actions(self, player: int) -> list[int]:
        return self._node.legal

    def _apply_action(self, action: int) -> None:
        self._node = _child(self._node, action)

    def _action_to_string(self, player: int, action: int) -> str:
        game = self.get_game()
        if player == pyspiel.PlayerId.CHANCE:
            return f"draw {game.cards[action]}"
        name, span = next(item for item in game.actions.items() if action < item[1].stop)
        if name == "place":
            places = coordinates(game.rules.table_size)
            return f"place {tuple(places[n] for n in divmod(action - span.start, len(places)))}"
        return name if name in ("end", "replace") else f"{name} {game.cards[action - span.start]}"

    def returns(self) -> list[float]:
        game, seats = self._node.game, range(len(self._node.memories))
        if game is None or (winner := game.winner) is None:
            return [0.0 for _ in seats]
        return [1.0 if seat == winner else -1 / (len(seats) - 1) for seat in seats]

    def __str__(self) -> str:
        draw = self._node.draw
        return "\n\n".join(self._node.information) + (
            f"\n{draw.settled + draw.cards}" if draw else ""
        )

    def turn_so_far(self) -> tuple[View, int | None, tuple[int, ...]]:
        """The mover's view, the card that it drew to replace, and its actions since that view."""
        if self._node.player < 0:
            raise PiocheError("no seat is to move in this state")
        return self._node.game.view(), self._node.game.drawn, self._node.choices

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> "DjardinState":
        """For the seat to move: its unseen cards dealt at random. The state has no `history()`."""
        view, drawn, choices = self.turn_so_far()
        if player != view.seat:
            raise PiocheError("only the state of the seat to move can be resampled")
        rng = np.random.default_rng(int(sampler() * 2**53))
        node = _sampled(view, drawn, self._node.memories[player], rng)
        return DjardinState(self.get_game(), dataclasses.replace(node, choices=choices))


def _sampled(view: View, drawn: int | None, memory: str, rng: np.random.Generator) -> _Node:
    memories = tuple(memory * (seat == view.seat) for seat in range(len(view.hand_sizes)))
    return _Node(view.rules, (), memories, sample_game(view, rng, drawn))


class _Observer:
    """With no `fields` it gives information states, which have no tensor."""

    def __init__(self, fields: dict[str, slice]) -> None:
        self.tensor = np.zeros(fields["table"].stop if fields else 0, np.float32)
        self.dict = {name: self.tensor[span] for name, span in fields.items()}

    def set_from(self, state: DjardinState, player: int) -> None:
        node = state._node
        self.tensor[:] = node.steps().observation(player) if node.game and self.dict else 0

    def string_from(self, state: DjardinState, player: int) -> str:
        node = state._node
        return node.seen_by(player, recalling=False) if self.dict else node.information[player]


def as_bot(player: Any, name: str = "openspiel") -> Callable[[], Any]:
    """A bot for `match` and `tournament`, from a policy, a bot, or a function that makes either.

    The function is called for each game, with the OpenSpiel game and the seat. A state that the
    player is shown holds what its seat has seen; the other cards are dealt at random.
    """
    if isinstance(player, pyspiel.Bot) and "pyspiel" in type(player).__module__:
        raise PiocheError("a bot in C++ may know one seat only: give a function of (game, seat)")
    if not (_can_play(player) or callable(player)):
        raise PiocheError(f"an OpenSpiel policy or bot is needed, not {player!r:.40}")
    make: Any = functools.partial(_Seat, player)
    make.__name__ = name
    return make


def _can_play(player: Any) -> bool:
    return hasattr(player, "step") or hasattr(player, "action_probabilities")


class _Seat:
    """An OpenSpiel player, for one game of a match."""

    def __init__(self, player: Any) -> None:
        self._player, self._memory = player, ""

    def act(self, view: View, rng: np.random.Generator) -> Any:
        return self.cover(view, None, rng)

    def cover(self, view: View, card: int | None, rng: np.random.Generator) -> Any:
        game = _game_for(view.rules, len(view.hand_sizes))
        if not _can_play(self._player):
            self._player = self._player(game, view.seat)
        node = _sampled(view, card, self._memory, rng)
        while not (node.draw or node.game.turns):
            node = _child(node, self._choice(DjardinState(game, node), rng))
        if node.draw:
            self._memory += _memory(view.hand, node.draw.action)
            return node.draw.action
        turn = node.game.turns[0]
        return turn.action() if card is None else turn.placements[0].at

    def _choice(self, state: DjardinState, rng: np.random.Generator) -> int:
        if hasattr(self._player, "step"):
            return int(self._player.step(state))
        chances = self._player.action_probabilities(state)
        weights = np.array(list(chances.values()), float)
        return int(rng.choice(list(chances), p=weights / weights.sum()))


@functools.lru_cache(16)
def _game_for(rules: Rules, players: int) -> DjardinGame:
    return pyspiel.load_game("djardin", _parameters(rules, players))


pyspiel.register_game(_TYPE, DjardinGame)
