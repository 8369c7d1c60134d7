"""Proofs as files."""

from pathlib import Path

from pioche.engine.freecell.board import Board
from pioche.engine.text import note_input
from pioche.files import check_outputs, output_file
from pioche.solvers.freecell.proving.proofs import Proof, fault_of, read_proof, write_proof
from pioche.solvers.freecell.registry import Method
from pioche.solvers.freecell.result import Budget, Result
from pioche.solvers.freecell.solver import Solver


def solve_with_proof(
    board: Board, method: str | Method, budget: Budget, path: str | Path | None
) -> Result:
    """Solve, and write any proof to `path`, if there is one."""
    solver = Solver(board.rules, method, budget)
    if path is None:
        return solver.solve(board)

    def write(proof: Proof) -> None:
        with output_file(path, binary=True) as file:
            write_proof(proof, file)

    check_outputs(path)
    return solver.solve(board, take_proof=write)


def fault_in(board: Board, path: str | Path) -> str | None:
    """Why the file does not prove this board lost, or None if it does."""
    note_input(path)
    return fault_of(board, read_proof(path))
