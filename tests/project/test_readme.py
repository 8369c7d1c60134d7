"""A page's examples run, in order and in a folder of their own, and print what it shows.

Each `$` line of a `console` block runs in bash; `...` in its output stands for any text. A
`python` block is a doctest if it has `>>>`, a file if it opens with `# name.py`, and else a
script. Other blocks are not run.
"""

import doctest
import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
MANUAL = "freecell", "fc-solve", "surveys", "research", "djardin", "bots", "environments"
PAGES = ["README.md", *(f"docs/{name}.md" for name in MANUAL)]
LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
VERDICT_CODES = (0, 1, 3)


def run_examples(markdown):
    """The number of examples that ran."""
    names, count = {"__name__": "__main__"}, 0
    for language, block in re.findall(r"^```(\w*)\n(.*?)^```$", markdown, re.DOTALL | re.MULTILINE):
        if language == "console":
            for example in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
                run_command(*re.split(r"(?<!\\)\n", example, maxsplit=1))
                count += 1
        elif language == "python":
            run_python(block, names)
            count += 1
    return count


def run_command(command, shown):
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    done = subprocess.run(
        ["bash", "-c", command], env={**os.environ, "PATH": path}, capture_output=True, text=True
    )
    assert done.returncode in VERDICT_CODES and "Traceback" not in done.stderr, done.stderr
    if shown.strip():
        matches = doctest.OutputChecker().check_output(shown, done.stdout, LOOSELY)
        assert matches, f"`{command}` printed:\n{done.stdout}"


def run_python(block, names):
    if file := re.match(r"# (\w+\.py)\b", block):
        Path(file[1]).write_text(block)
    elif ">>>" in block:
        example = doctest.DocTestParser().get_doctest(block, names, "README", None, 0)
        assert not doctest.DocTestRunner(optionflags=LOOSELY).run(example, clear_globs=False).failed
        names.update(example.globs)
    else:
        exec(block, names)


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_of_a_page(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    assert run_examples((ROOT / page).read_text()) > 0


@pytest.mark.parametrize(
    "markdown",
    [
        "```console\n$ echo 1 2 3\n1 ... 4\n```",
        "```console\n$ exit 2\n```",
        "```python\n>>> 1 + 1\n3\n```",
    ],
)
def test_a_wrong_example_is_noticed(markdown):
    with pytest.raises(AssertionError):
        run_examples(markdown)


def test_links_between_the_pages_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.DOTALL)
        for target in re.findall(r"\]\((?!\w+:)([^)#]+)", prose):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
