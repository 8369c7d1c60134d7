"""`solve` and its proofs' files, apart from `pioche.freecell` so that a command starts sooner."""

from pathlib import Path

from pioche.engine.freecell.base_board import check_board
from pioche.engine.freecell.board import Board
from pioche.files import check_outputs, output_file
from pioche.solvers.freecell.registry import Heuristic
from pioche.solvers.freecell.result import DEFAULT_MEMORY, Budget, Result
from pioche.solvers.freecell.solver import Solver
from pioche.solvers.inputs import note_input


def solve(
    board: Board,
    *,
    method: str = "short",
    max_states: int | None = None,
    max_seconds: float | None = None,
    max_memory: int = DEFAULT_MEMORY,
    proof: str | Path | None = None,
    heuristic: Heuristic | None = None,
    beam: int | None = None,
) -> Result:
    """Moves that win, a proof that none do, or "undecided" if a limit is reached first.

    `method` is "short", "fast", "dfs" or "optimal"; `max_memory` is in bytes. Each card goes
    home at the point where a FreeCell program would send it there by itself.
    If the verdict is "impossible", the file `proof` gets what `check_proof` needs.

    A `heuristic(columns, cells, foundations)`, plain or numba-jitted, takes the place of `method`:
    the search is best first, lowest first, or a beam `beam` wide. It never says "impossible", and
    with no limit given it stops at 100,000 positions.
    """
    check_board(board)
    own, budget = None, Budget(max_states, max_seconds, max_memory)
    if heuristic is not None or beam is not None:
        from pioche.solvers.freecell.heuristic import own_method

        own, budget = own_method(heuristic, beam, budget)
    solver = Solver(board.rules, own or method, budget)
    if proof is None:
        return solver.solve(board)

    from pioche.solvers.freecell.proving.proofs import Proof, write_proof

    def write(found: Proof) -> None:
        with output_file(proof, binary=True) as file:
            write_proof(found, file)

    check_outputs(proof)
    return solver.solve(board, take_proof=write)


def fault_in(board: Board, proof: str | Path) -> str | None:
    """Why the file does not prove this board lost, or None if it does."""
    from pioche.solvers.freecell.proving.proofs import fault_of, read_proof

    note_input(proof)
    return fault_of(board, read_proof(proof))
