"""Whatever a release offered, every later one offers too."""

import re
import subprocess
import sys
from pathlib import Path

from public_surface import command_facts, facts

RELEASES = sorted((Path(__file__).parents[1] / "samples").glob("released-*.txt"))


def test_no_released_name_argument_flag_or_key_has_gone():
    released = {fact for release in RELEASES for fact in release.read_text().splitlines()}
    assert len(released) > 900
    assert sorted(released - facts()) == []


def test_no_help_imports_numba():
    commands = [fact.split()[1:] for fact in command_facts() if re.fullmatch("[a-z -]+", fact)]
    commands = [words for words in commands if not any(word[0] == "-" for word in words)]
    assert ["freecell", "fewest-cells"] in commands
    program = (
        "import sys; from pioche.cli import main; import pioche.cli.fc_solve\n"
        f"for words in {commands}: main.main([*words, '--help'], standalone_mode=False)\n"
        "sys.exit('numba' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True).returncode == 0
