"""Playouts: take the policy's best step again and again, with no queue, value or table.

They are for games built in alternating colours. Several deals are played abreast, a step at a time:
vector instructions work on all their sets of cards at once, and one deal's waits fill with others.
"""

from typing import Annotated, NamedTuple

import numpy as np

from pioche.engine.freecell.packed.packing import IN_CELL, Ends, Opening
from pioche.engine.freecell.packed.position import (
    DECK,
    SINGLE,
    STEP_BITS,
    TO_HOME,
    CardSet,
    Layout,
    Position,
    Step,
    Steps,
    StoredPosition,
    as_dealt,
    automatic,
    first_parents,
    load,
    move_off,
    new_layout,
    parents,
    step_card,
    step_of,
    step_target,
    store,
)
from pioche.engine.freecell.rules import CARDS, Rules
from pioche.engine.jit.bits import copy_record, lowest_bit, unsigned, widen
from pioche.engine.jit.kernel import inlined, kernel
from pioche.engine.jit.members import members
from pioche.engine.jit.types import Array, Array2, Int8, ReadOnly, Record
from pioche.engine.jit.vectors import LANES, put_lane, read_rows, sum_rows, take_lane
from pioche.solvers.freecell.guided.features import NO_CARD
from pioche.solvers.freecell.guided.policy import (
    ABREAST,
    BUILD,
    HOME,
    KINDS,
    LOGIT,
    BytePolicy,
    Lanes,
    Outlook,
    Past,
    Piles,
    alternating,
    clear_piles,
    covered_rows,
    describe,
    expose,
    lay,
    look_at,
    moved_rows,
)
from pioche.solvers.freecell.tables import scramble

MOST_STEPS = 100
_NO_STEP = -(1 << 62)
_PARENTS = np.array([parents(new_layout(Rules()), 1 << card) for card in range(CARDS)], np.int64)

# Adding Gumbel's noise to logits and taking the best is drawing from their softmax. The table is
# shuffled, and so coarse that no machine's logarithm rounds it differently.
_OFFSETS, _DRAWS, _LEVELS = 1024, 512, 256
_SHUFFLED = np.argsort([pow(draw, 65, 1543) for draw in range(_OFFSETS + _DRAWS)], kind="stable")
_QUANTILES = (_SHUFFLED % _LEVELS + 0.5) / _LEVELS
_GUMBEL = np.rint(-np.log(-np.log(_QUANTILES)) * LOGIT).astype(np.int8)
FULL_NOISE = 16


class Playout(Record):
    """What a lane is playing."""

    root: StoredPosition
    root_piles: Piles
    opening: int  # Its index in the run,
    turn: int  # and how many of its playouts came before.
    noise: int  # 0 for the best steps; FULL_NOISE to draw them by their odds.
    random: int
    most_steps: int
    count: int  # Of the steps so far,
    carried: int  # and of the cards that moved with the head of a series.
    is_won: bool
    steps: Annotated[Steps, MOST_STEPS]


class _Taken(NamedTuple):
    step: Step
    uncovered: CardSet
    dug: CardSet


class _Noise(NamedTuple):
    strength: int
    offset: int  # Where in the table a position's draws begin.


class Playouts(Record):
    hidden: Annotated[Array2[Int8], ABREAST, LANES]
    outlooks: Annotated[Array2[int], len(Outlook._fields), ABREAST]
    noises: Annotated[Array2[int], len(_Noise._fields), ABREAST]
    taken: Annotated[Array2[int], len(_Taken._fields), ABREAST]
    chosen: Annotated[Array[Step], ABREAST]  # With its score in the higher bits.
    last_laid: Annotated[Array[int], ABREAST]
    lanes: Lanes
    each: Annotated[Array[Playout], ABREAST]
    ends: Ends


class Attempt(Record):
    """What came of the attempts on one opening."""

    is_won: bool
    states: int
    moves: int
    first_step: int  # Where its solution lies in the steps of the whole run.
    end_step: int


class Run(NamedTuple):
    layout: Layout
    max_states: int  # For each opening.
    pause: int  # No further opening is begun after this many states,
    reserve: int  # of which an opening that is not won counts for this many more.
    openings: ReadOnly[Array[Opening]]
    attempts: Array[Attempt]
    steps: Steps


@kernel
def try_playouts(
    run: Run, playouts: Playouts, policy: BytePolicy, noises: Array[int]
) -> tuple[int, int]:
    """Play each opening with each noise, until one wins.

    Returns how many openings it tried, and how many steps it wrote.
    """
    tried = used = states = busy = 0
    while True:
        for lane in members(~busy & ((1 << ABREAST) - 1)):
            if tried < len(run.openings) and states < run.pause:
                open_lane(playouts, widen(lane), run.layout, run.openings[tried])
                playouts.each[lane].opening = tried
                _begin_turn(playouts, widen(lane), run, noises, 0)
                busy, tried = busy | (1 << widen(lane)), tried + 1
        if not busy:
            return tried, used
        describe(playouts.lanes, run.layout)
        moving = choose_steps(playouts, run.layout, policy, busy)
        going = take_steps(playouts, run.layout, moving)
        for lane in members(busy & ~going):
            playout = playouts.each[lane]
            attempt, turn = run.attempts[playout.opening], playout.turn + 1
            attempt.states += playout.count + 1
            states += playout.count + 1
            if playout.is_won:
                used = _keep_solution(run, playout, used)
            # With no step at all, another playout would do no better.
            elif turn < len(noises) and playout.count and attempt.states < run.max_states:
                _begin_turn(playouts, widen(lane), run, noises, turn)
                continue
            else:
                states += run.reserve
            busy ^= 1 << widen(lane)


@inlined
def _begin_turn(playouts: Playouts, lane: int, run: Run, noises: Array[int], turn: int) -> None:
    playout = playouts.each[unsigned(lane)]
    playout.turn, playout.noise = turn, noises[turn]
    playouts.lanes.choosy[unsigned(lane)] = DECK * (turn == 0)
    states_left = run.max_states - run.attempts[playout.opening].states
    restart_lane(playouts, lane, min(MOST_STEPS, states_left - 1))


@inlined
def _keep_solution(run: Run, playout: Playout, used: int) -> int:
    attempt = run.attempts[playout.opening]
    moves = run.openings[playout.opening].count
    moves += 2 * playout.carried * (run.layout.series == SINGLE)
    for taken in range(playout.count):
        run.steps[unsigned(used + taken)] = step = playout.steps[taken]
        moves += step_target(widen(step)) != TO_HOME
    attempt.is_won, attempt.moves = True, moves
    attempt.first_step, attempt.end_step = used, used + playout.count
    return attempt.end_step


@kernel
def open_lane(playouts: Playouts, lane: int, layout: Layout, opening: ReadOnly[Opening]) -> None:
    """`pack` and `lay` in one pass over the cards."""
    playout, fixed, ends = playouts.each[lane], alternating(layout), playouts.ends
    piles, playout.random = playout.root_piles, 0
    clear_piles(piles)
    for place in range(IN_CELL + 1):
        ends[place] = NO_CARD
    in_play = cells = bases = on_first = on_second = exposed = 0
    for index in range(opening.count):
        card, place = opening.cards[index], opening.places[index]
        laid, below = 1 << widen(card), ends[place]
        lay(piles, card, unsigned(below))
        ends[place], ends[IN_CELL], in_play = card, NO_CARD, in_play | laid
        if below == NO_CARD:
            cells, bases = cells | (laid * (place == IN_CELL)), bases | (laid * (place != IN_CELL))
        elif (_PARENTS[card] >> below) & 1:
            on_first |= laid * (first_parents(fixed, laid) == 1 << below)
            on_second |= laid & ~on_first
    for place in range(layout.columns):
        exposed |= (1 << ends[place]) & DECK
        expose(piles, unsigned(ends[place]))
    position = Position(DECK & ~in_play, cells, bases, on_first, on_second, exposed)
    store(playout.root, _settle(piles, fixed, position))


@kernel
def restart_lane(playouts: Playouts, lane: int, most_steps: int) -> None:
    lanes, playout = playouts.lanes, playouts.each[lane]
    copy_record(lanes.piles[lane], playout.root_piles)
    put_lane(lanes.positions, lane, load(playout.root))
    put_lane(lanes.pasts, lane, Past(0, 0))
    playout.most_steps, playout.count, playout.carried = most_steps, 0, 0
    playout.is_won = _plays_itself(playout.root_piles, playout.root.home)


@kernel
def choose_steps(playouts: Playouts, layout: Layout, policy: BytePolicy, busy: int) -> int:
    """Choose a step in each of these lanes, once described. Returns those that have one.

    It goes through one kind of step at a time, whose rows then stay in the cache, and whose
    lanes are known beforehand: a test in each lane would be hard to predict.
    """
    lanes, fixed, moving = playouts.lanes, alternating(layout), 0
    for lane in members(busy):
        playout = playouts.each[lane]
        shared, outlook = look_at(lanes, fixed, lane)
        sum_rows(playouts.hidden[lane], policy.bias, policy.rows, shared)
        playout.random += 1
        offset = (scramble(playout.random) >> 32) & (_OFFSETS - 1)
        put_lane(playouts.outlooks, lane, outlook)
        put_lane(playouts.noises, lane, _Noise(playout.noise << STEP_BITS, offset))
        playouts.chosen[lane] = _NO_STEP
        moving |= ((playout.count < playout.most_steps) & (not playout.is_won)) << widen(lane)

    stepping = _having(lanes, BUILD) & moving
    for lane in members(stepping):
        piles, codes, best = lanes.piles[lane], lanes.codes[lane], _NO_STEP
        outlook = take_lane(playouts.outlooks, lane, Outlook)
        for card in members(lanes.candidates[BUILD, lane]):
            moved = moved_rows(piles, codes, outlook, BUILD, card)
            for target in members(
                _PARENTS[card] & take_lane(lanes.positions, lane, Position).exposed
            ):
                rows = moved + covered_rows(piles, codes, outlook, target)
                best = max(best, _scored(playouts, lane, policy, rows, card, widen(target)))
        playouts.chosen[lane] = best
    for kind in range(HOME, KINDS):
        having, place = _having(lanes, kind) & moving, TO_HOME + kind - HOME
        for lane in members(having):
            piles, codes, best = lanes.piles[lane], lanes.codes[lane], playouts.chosen[lane]
            outlook = take_lane(playouts.outlooks, lane, Outlook)
            for card in members(lanes.candidates[unsigned(kind), lane]):
                moved = moved_rows(piles, codes, outlook, kind, card)
                best = max(best, _scored(playouts, lane, policy, moved, card, place))
            playouts.chosen[lane] = best
        stepping |= having
    return stepping


@inlined
def _having(lanes: Lanes, kind: int) -> int:
    """The lanes that have candidates of this kind."""
    having = 0
    for lane in range(ABREAST):
        having |= (lanes.candidates[unsigned(kind), lane] != 0) << lane
    return having


@inlined
def _scored(
    playouts: Playouts, lane: int, policy: BytePolicy, rows: tuple[int, ...], card: int, target: int
) -> int:
    """A step's score, with the step in its low bits, so that `max` chooses without a branch."""
    noise = take_lane(playouts.noises, lane, _Noise)
    draw = _GUMBEL[unsigned(noise.offset + widen(card) + (step_of(0, target) & (_DRAWS - 1)))]
    score = read_rows(playouts.hidden[lane], policy.rows, rows) * (FULL_NOISE << STEP_BITS)
    return score + noise.strength * draw + step_of(widen(card), target)


@kernel
def take_steps(playouts: Playouts, layout: Layout, moving: int) -> int:
    """Take the chosen step in each of these lanes. Returns those that are not won by it.

    The cards moved since the last progress are tabu. Progress is a card going home or leaving the
    place where it was dealt. Neither can be undone, so a playout cannot go round in circles.
    """
    lanes, fixed = playouts.lanes, alternating(layout)
    _move_piles(playouts, moving)
    unsettled = 0
    for lane in range(ABREAST):
        step, uncovered, dug = take_lane(playouts.taken, lane, _Taken)
        before = take_lane(lanes.positions, lane, Position)
        after = move_off(fixed, before, step, uncovered)
        ready, moved = automatic(fixed, after), 1 << step_card(step)
        progress = ready | (moved & (as_dealt(before) | after.home))
        tabu = take_lane(lanes.pasts, lane, Past).tabu * (progress == 0)
        put_lane(lanes.positions, lane, after)
        put_lane(lanes.pasts, lane, Past(tabu | moved, dug))
        unsettled |= (ready != 0) << lane

    for each in members(unsettled & moving):
        piles, position = lanes.piles[each], take_lane(lanes.positions, each, Position)
        position = _settle(piles, fixed, position)
        put_lane(lanes.positions, each, position)
        playouts.each[each].is_won = is_won = _plays_itself(piles, position.home)
        moving ^= is_won << widen(each)
    return moving


@inlined
def _move_piles(playouts: Playouts, moving: int) -> None:
    """Record the chosen steps, and lay their cards.

    The rest of every series is laid in one loop, since the end of a short loop is hard to predict.
    """
    lanes, left = playouts.lanes, 0
    for lane in members(moving):
        piles, playout = lanes.piles[lane], playouts.each[lane]
        step = playouts.chosen[lane] & ((1 << STEP_BITS) - 1)
        playout.steps[unsigned(playout.count)] = step
        playout.count += 1
        card, target = unsigned(step_card(step)), step_target(step)
        uncovered = piles.under[0, card]
        taken = _Taken(step, (1 << widen(uncovered)) & DECK, piles.pile[uncovered])
        put_lane(playouts.taken, lane, taken)
        expose(piles, uncovered)
        below = unsigned(target if target < CARDS else NO_CARD)
        left |= _lay_next(playouts, lane, card, below) << widen(lane)
    while left:
        each = unsigned(lowest_bit(left))
        below = unsigned(playouts.last_laid[each])
        playouts.each[each].carried += 1
        goes_on = _lay_next(playouts, each, lanes.piles[each].over[below], below)
        left &= left - 1 + goes_on


@inlined
def _lay_next(playouts: Playouts, lane: int, card: int, below: int) -> int:
    """Returns 1 if the series goes on."""
    piles, before = playouts.lanes.piles[lane], take_lane(playouts.lanes.positions, lane, Position)
    lay(piles, card, below)
    expose(piles, card)
    playouts.last_laid[lane] = card
    return (~(before.exposed | before.cells) >> widen(card)) & 1


@inlined
def _plays_itself(piles: Piles, home: CardSet) -> bool:
    """With no blocker in play, the lowest card is always free and safe."""
    return not piles.blockers & ~home


@inlined
def _settle(piles: Piles, layout: Layout, position: Position) -> Position:
    """`settle`, which stops as soon as the rest plays itself."""
    while True:
        ready = automatic(layout, position)
        if not ready or _plays_itself(piles, position.home):
            return position
        card = lowest_bit(ready)
        uncovered = piles.under[0, unsigned(card)]
        expose(piles, uncovered)
        step = step_of(card, TO_HOME)
        position = move_off(layout, position, step, (1 << widen(uncovered)) & DECK)
