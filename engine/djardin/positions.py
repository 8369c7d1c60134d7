"""Positions that no deal led to: described, edited, or sampled from what a seat has seen."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from numbers import Integral
from typing import TYPE_CHECKING, cast

from pioche.engine.djardin.game import MAX_SEED, Game, View, shuffled, without
from pioche.engine.djardin.rules import (
    MAX_CARDS,
    MAX_PLAYERS,
    SQUARE,
    STANDARD,
    Action,
    Kind,
    Place,
    Placement,
    PublicTurn,
    Rules,
    as_place,
    checked_cards,
    checked_rules,
    whole_number,
)
from pioche.engine.djardin.table import Table
from pioche.engine.errors import IllegalMoveError, Message, PiocheError

if TYPE_CHECKING:
    from numpy.random import Generator

_EXCHANGED: tuple[Kind, int] = "exchange", 0
_REPLACED: tuple[Kind, int] = "replace", 1
_PASSED: tuple[Kind, int] = "pass", 0


def describe_view(
    table: Table,
    hand: Iterable[int],
    opponents: Iterable[int] | None = None,
    *,
    covered: Iterable[int] = (),
    rules: Rules | None = None,
) -> View:
    """What seat 0 sees on its turn at a real table.

    `opponents` are the sizes of the other hands in the order of play: by default one, as dealt.
    `covered` are cards known to lie under the top ones. All other cards are in the stock.
    The `rules` are by default the standard game's, with any house rules of the table's.
    """
    if rules is None:
        rules = Rules(**table.rules.house_rules()) if isinstance(table, Table) else STANDARD
    sizes = (checked_rules(rules).hand_size,) if opponents is None else tuple(opponents)
    cards = tuple(hand)
    view = View(
        rules=rules, seat=0, hand=cards, table=table, opening=table, history=(),
        hand_sizes=(len(cards), *sizes), stock_size=1, discard_size=0, discards=(),
        covered=tuple(covered),
    )  # fmt: skip
    view = checked_view(view)
    return replace(view, stock_size=view.stock_size + view.discard_size, discard_size=0)


def describe_game(
    table: Table,
    hands: Iterable[Iterable[int]],
    *,
    stock: Iterable[int] = (),
    covered: Iterable[int] = (),
    seed: int = 0,
    rules: Rules | None = None,
) -> Game:
    """A game with seat 0 to move. `stock` is the next cards to be drawn; `seed` orders the rest."""
    held = tuple(checked_cards("a hand", tuple(hand)) for hand in hands)
    whole_number("the number of hands", len(held), 2, MAX_PLAYERS)
    view = describe_view(table, held[0], map(len, held[1:]), covered=covered, rules=rules)
    first = tuple(stock)
    placed = (*sum(held[1:], ()), *checked_cards("the stock", first))
    _check_copies(view.rules, (*view.hand, *view.played(), *placed))
    seed = whole_number("the seed", seed, 0, MAX_SEED)
    rest, shuffler = shuffled(without(view.unseen(), placed), seed)
    return _game(
        view, held, (*rest, *map(int, first[::-1])), ((),) * len(held), shuffler
    ).skip_passes()


def guess_turns(
    view: View, last_turns: Iterable[tuple[Kind, int] | None] | None = None
) -> list[tuple[Kind, int]]:
    """The fewest turns, as (kind, cards), that lead from the deal to a view with no history.

    `last_turns` are the opponents' in the order of play, or None where one is not known. An
    exchange of 0 cards stands for one of any size.
    """
    rules, players = view.rules, len(view.hand_sizes)
    dealt, extra = rules.hand_size, rules.extra_draw
    sizes = view.hand_sizes[view.seat :] + view.hand_sizes[: view.seat]
    told = [None] * players if last_turns is None else [None, *last_turns]
    if len(told) != players:
        raise PiocheError(Message("dj_last_turns", count=players - 1, given=len(told) - 1))
    if not any(told) and min(sizes) < dealt and len(view.table) <= len(SQUARE):
        return []  # No deal leads here: the first card laid makes a fifth pile.
    # Piles that no small hand accounts for were laid by someone who has exchanged since.
    has_refilled = len(view.table) - len(SQUARE) > sum(max(dealt - size, 0) for size in sizes)
    by_seat: list[list[tuple[Kind, int]]] = []
    for size, given in zip(sizes, told, strict=True):
        last = [_EXCHANGED] * (has_refilled and size == dealt > extra)
        if given is not None:
            last = [_checked_last_turn(given, size, rules)]
        gain = size - dealt + sum({"play": n, "exchange": -extra}.get(kind, 0) for kind, n in last)
        if gain > 0 and not extra:
            raise PiocheError(Message("dj_hand_grew", size=dealt + gain, dealt=dealt))
        exchanges = math.ceil(gain / extra) if gain > 0 else 0
        laid = exchanges * extra - gain
        by_seat.append([_EXCHANGED] * exchanges)
        by_seat[-1] += [("play", laid), *last] if laid else last
    count = max(max(len(turns) * players - seat for seat, turns in enumerate(by_seat)), 0)
    seats = (-back % players for back in range(1, count + 1))
    idle = _PASSED if rules.no_replace else _REPLACED  # These leave a hand's size as it was.
    return [by_seat[seat].pop() if by_seat[seat] else idle for seat in seats][::-1]


def _checked_last_turn(turn: tuple[Kind, int], size: int, rules: Rules) -> tuple[Kind, int]:
    deck, extra = len(rules.deck), rules.extra_draw
    match turn:
        case ("replace", _):
            if rules.no_replace:
                raise PiocheError(Message("dj_no_replace"))
            return _REPLACED
        case ("play", count):
            return "play", whole_number("dj_number_laid", count, 1, deck - size)
        case ("exchange", count):
            most = rules.max_exchange or deck
            if whole_number("dj_number_exchanged", count, 1, most) + extra > size:
                drew = count + extra
                raise PiocheError(Message("dj_large_exchange", count=count, drew=drew, size=size))
            return "exchange", int(count)
    raise PiocheError(f'a last turn is ("exchange", 3), ("play", 2) or the like, not {turn!r:.40}')


def sample_game(view: View, rng: "Generator", drawn: int | None = None) -> Game:
    """A game that the view could be of, with the unseen cards dealt at random.

    Its `turns` start empty. `drawn` is a card that waits for `cover`.
    """
    view = checked_view(view, drawn)
    if len(view.history) % len(view.hand_sizes) != view.seat:
        raise PiocheError("the view's history does not lead to its seat's turn")
    hidden = without(view.unseen(), [] if drawn is None else [drawn])
    cards = [hidden[index] for index in rng.permutation(len(hidden)).tolist()]
    others = [seat for seat in range(len(view.hand_sizes)) if seat != view.seat]
    holders = [seat for seat in others for _ in range(view.hand_sizes[seat])]
    _respect_passes(view, cards, holders)
    hands: list[list[int]] = [[] for _ in view.hand_sizes]
    discards: list[list[int]] = [[] for _ in view.hand_sizes]
    hands[view.seat], discards[view.seat] = list(view.hand), list(view.discards)
    for seat, card in zip(holders, cards, strict=False):
        hands[seat].append(card)
    spare = cards[len(holders) :]
    exchanges = (turn for turn in reversed(view.history) if turn.kind == "exchange")
    discarders = (turn.seat for turn in exchanges if turn.seat in others for _ in range(turn.size))
    for card in spare[view.stock_size :]:
        discards[next(discarders, others[0])].append(card)
    stock, shuffler = tuple(spare[: view.stock_size]), int(rng.integers(2**63))
    return replace(_game(view, hands, stock, discards, shuffler), drawn=drawn)


def _game(
    view: View,
    hands: Iterable[Iterable[int]],
    stock: tuple[int, ...],
    discards: Iterable[Iterable[int]],
    shuffler: int,
) -> Game:
    held, discarded = (tuple(tuple(sorted(c)) for c in by_seat) for by_seat in (hands, discards))
    return Game(
        rules=view.rules, hands=held, table=view.table, stock=stock, discards=discarded,
        dealt=held, opening=view.opening, shuffler=shuffler, earlier=view.history,
        covered=view.covered,
    )  # fmt: skip


def _respect_passes(view: View, cards: list[int], holders: Sequence[int]) -> None:
    """Reorder the cards so that no seat holds one which it could have laid when it passed.

    A seat passes only once too little is left to draw, so it cannot have gained a card since.
    """
    if all(turn.kind != "pass" for turn in view.history):
        return
    barred: list[set[int]] = [set() for _ in view.hand_sizes]
    table = view.opening
    for turn in view.history:
        if turn.kind == "pass":
            barred[turn.seat] |= {card for card, _ in table.placements(cards)}
        table = table.showing(turn.placements)
    slot_of: dict[int, int] = {}  # By index of a card: a matching, grown by augmenting paths.

    def fill(slot: int, tried: set[int]) -> bool:
        for index in sorted(range(len(cards)), key=slot_of.__contains__):
            if index not in tried and cards[index] not in barred[holders[slot]]:
                tried.add(index)
                if index not in slot_of or fill(slot_of[index], tried):
                    slot_of[index] = slot
                    return True
        return False

    if not all(fill(slot, set()) for slot in range(len(holders))):
        raise PiocheError("the view has a pass by a seat that could have laid a card")
    cards[:] = [
        cards[i] for i in sorted(range(len(cards)), key=lambda i: slot_of.get(i, MAX_CARDS))
    ]


def checked_game(game: Game) -> Game:
    """The game, fit for kernels, whatever its caller has replaced in it. Else PiocheError."""
    if game.over:
        raise IllegalMoveError(Message("dj_game_over"))
    if len(game.discards) != len(game.hands):
        raise PiocheError(f"the game has discards for {len(game.discards)} of its seats")
    view = checked_view(game.view(), game.drawn)
    if len(view.history) % len(game.hands) != view.seat:
        raise PiocheError("the game's turns do not lead to its table; use describe_game")
    drawn = [] if game.drawn is None else [game.drawn]
    hidden = (card for cards in (*game.hands, *game.discards, game.stock, drawn) for card in cards)
    _check_copies(game.rules, checked_cards("the game", (*hidden, *view.played())))
    checked = _game(view, game.hands, tuple(game.stock), game.discards, int(game.shuffler))
    return replace(checked, drawn=game.drawn)


def checked_view(view: View, drawn: int | None = None, *, counting: bool = True) -> View:
    """The view, fit for kernels, whatever its caller has replaced in it. Else PiocheError.

    The hand and the table are taken as they are; a history that does not lead to them is dropped.
    For a user that is `counting` cards, each card must be in one place, and no more.
    """
    if not isinstance(view, View):
        raise PiocheError(f"a djardin.View is needed, not {view!r:.40}")
    try:
        view = _with_checked_fields(view)
        if opening_sizes(view) is None:
            view = replace(view, opening=view.table, history=())
    except (TypeError, AttributeError) as error:
        raise PiocheError(f"the view has a field of the wrong type: {error}") from None
    in_hand = [] if drawn is None else [drawn]
    if in_hand and (not isinstance(drawn, Integral) or drawn not in view.unseen()):
        raise IllegalMoveError(Message("dj_not_drawn", card=f"{drawn!r:.40}"))
    seen = (*view.hand, *view.discards, *view.played(), *in_hand)
    if len(view.table) + len(view.hand) + len(in_hand) > MAX_CARDS or len(seen) > MAX_CARDS:
        raise PiocheError(Message("dj_large_view", most=MAX_CARDS))
    _check_copies(view.rules, seen if counting else set(seen))
    view = _with_cards_counted(view, len(seen)) if counting else view
    if drawn is not None and view.rules.no_replace:
        raise IllegalMoveError(Message("dj_no_replace"))
    if drawn is None and not (view.exchange_limit or view.can_replace or view.placements()):
        raise IllegalMoveError(Message("dj_no_action"))
    return view


def _with_cards_counted(view: View, seen: int) -> View:
    """Unseen cards that are in no hand, and not in the stock, are the others' discards."""
    unseen, others = len(view.rules.deck) - seen, sum(view.hand_sizes) - len(view.hand)
    if others > unseen:
        raise PiocheError(Message("dj_few_unseen", held=others, unseen=unseen))
    spare = (unseen - others) * view.can_draw
    stock = min(view.stock_size, spare)
    discards = view.discards * view.can_draw
    return replace(view, stock_size=stock, discard_size=spare - stock + len(discards))


def _with_checked_fields(view: View) -> View:
    rules, cards = checked_rules(view.rules), len(view.rules.deck)
    players = whole_number("dj_player_count", len(view.hand_sizes), 2, MAX_PLAYERS)
    seat = whole_number("the seat", view.seat, 0, players - 1)
    if 0 in view.hand_sizes or not view.hand:
        raise IllegalMoveError(Message("dj_game_over"))
    sizes = [whole_number("dj_size_of_a_hand", size, 1, MAX_CARDS) for size in view.hand_sizes]
    sizes[seat] = len(view.hand)
    table, opening = (
        given if isinstance(given, Table) and given.rules == rules else Table(given, rules=rules)
        for given in (view.table, view.opening)
    )
    if not table:
        raise PiocheError(Message("dj_empty_table"))
    stock = whole_number("the size of the stock", view.stock_size, 0, cards)
    return replace(
        view, seat=seat, hand=checked_cards("dj_the_hand", view.hand), hand_sizes=tuple(sizes),
        table=table, opening=opening, history=tuple(view.history), stock_size=stock,
        discard_size=whole_number("the number of discards", view.discard_size, 0, cards - stock),
        discards=checked_cards("the discards", view.discards),
        covered=checked_cards("dj_the_covered", view.covered),
    )  # fmt: skip


def opening_sizes(view: View) -> list[int] | None:
    """The sizes of the hands before the history; None if that cannot have led to the view."""
    sizes, tops, extra = list(view.hand_sizes), dict(view.opening), view.rules.extra_draw
    for number, turn in reversed(list(enumerate(view.history))):
        if not _is_whole(turn) or turn.seat != number % len(sizes):
            return None
        sizes[turn.seat] += {"play": turn.size, "exchange": -extra}.get(turn.kind, 0)
        if not (turn.size if turn.kind == "exchange" else 1) <= sizes[turn.seat] <= MAX_CARDS:
            return None
    tops.update((at, card) for turn in view.history for card, at in turn.placements)
    return sizes if tops == dict(view.table) else None


def _is_whole(turn: PublicTurn) -> bool:
    laid = len(turn.placements)
    sizes = {"play": (laid, laid), "replace": (1, 1), "pass": (0, 0), "exchange": (turn.size, 0)}
    return (
        sizes.get(turn.kind) == (turn.size, laid)
        and type(turn.size) is type(turn.seat) is int
        and (turn.size > 0 or turn.kind == "pass")
        and all(isinstance(placement, Placement) for placement in turn.placements)
    )


def _check_copies(rules: Rules, cards: Iterable[int]) -> None:
    deck = Counter(rules.deck)
    for card, copies in Counter(cards).items():
        if card not in deck:
            raise PiocheError(Message("dj_not_in_deck", card=f"{card!r:.40}"))
        if copies > deck[card]:
            raise PiocheError(Message("dj_many_copies", card=card, count=copies, most=deck[card]))


def check_action(view: View, action: Action | Place, drawn: int | None = None) -> Action | Place:
    """The action, or the pile for `drawn`, if it is legal for a checked view."""
    if drawn is not None:
        view.table.cover(placement := Placement(drawn, as_place(action)))
        return placement.at
    hands = [view.hand] + [view.hand[:1]] * (len(view.hand_sizes) - 1)
    stock = view.hand[:1] * (view.stock_size + view.discard_size)
    _game(replace(view, history=()), hands, stock, [()] * len(hands), 0).step(cast(Action, action))
    return action
