"""Trains the networks that guide the searches: `python -m scripts.training`.

A beam search plays better than the network that guides it, so the network learns from the
beam's solutions, which improves the beam, and so on.
"""
