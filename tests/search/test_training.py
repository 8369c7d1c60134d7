import numpy as np
import pytest
from click.testing import CliRunner

from pioche.engine.errors import PiocheError
from pioche.engine.freecell.packed.packing import numbered_openings
from pioche.engine.freecell.packed.position import new_layout
from pioche.engine.freecell.rules import Rules
from pioche.solvers.freecell import fast
from pioche.solvers.freecell.guided.network import FORMAT, WEIGHTS, Network, read_network
from scripts.training.__main__ import main
from scripts.training.beams import RECIPES


def share_won_at_once(network, monkeypatch):
    monkeypatch.setattr(fast, "network_for", lambda rules: network)
    schedule = fast.schedule_for(Rules())._replace(playouts=())
    attempts = fast.Attempts(Rules(), new_layout(Rules()), schedule, 100)
    tried = attempts.run(numbered_openings(Rules(), np.arange(1, 201)))
    return sum(attempt.is_won for attempt in tried) / 200


def test_a_few_rounds_from_nothing_teach_the_network_to_play(tmp_path, monkeypatch):
    shares = []
    for rounds in ("1", "6"):
        path = tmp_path / f"{rounds}.npy"
        result = CliRunner().invoke(main, ["standard", "--rounds", rounds, "--output", str(path)])
        assert result.exit_code == 0, result.output
        shares.append(share_won_at_once(read_network(path, Network), monkeypatch))
    assert shares[0] < shares[1] > 0.6


@pytest.mark.parametrize("name", RECIPES)
def test_shipped_weights_stay_far_from_overflow(name):
    network = read_network(WEIGHTS / f"{name}.npy", Network)
    assert 0 < np.abs(network.rows).max() < 2**12


def test_weights_of_another_format_are_refused(tmp_path):
    stored = np.load(WEIGHTS / "standard.npy")
    stored[0] = FORMAT + 1
    np.save(tmp_path / "newer.npy", stored)
    with pytest.raises(PiocheError, match="format"):
        read_network(tmp_path / "newer.npy", Network)
