"""The prover, which decides the hardest deals, and its proofs. See docs/search.md."""
