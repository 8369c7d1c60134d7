"""A small Djardin bot: `pioche djardin match examples/mybot.py:MyBot greedy`."""

from pioche.djardin import Exchange, Play, Replace, longest_chain


class MyBot:
    """Wins if it can. Otherwise it swaps its large cards, which are hard to lay, for small ones."""

    def act(self, view, rng):
        chain = longest_chain(view.table, view.hand)
        laid = [placement.card for placement in chain]
        stuck = [card for card in view.hand if card > 20 and card not in laid]
        most = view.exchange_limit
        if most and (stuck or not chain):
            return Exchange((stuck or view.hand)[-most:])
        return Play(chain) if chain else Replace()

    def cover(self, view, card, rng):
        """Asked only under house rules that leave nothing to do but replace."""
        return min(view.table)
