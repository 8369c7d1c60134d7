from collections import Counter
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pioche import PiocheError
from pioche.benchmarks.surveys import deal_lists as selection
from pioche.benchmarks.surveys.deal_lists import FILE_LIMIT, select


def listed(deals, sample=None, seed=0):
    chosen = select(deals, sample, seed)
    numbers = [deal for block in chosen.blocks() for deal in block.tolist()]
    assert len(numbers) == chosen.size
    return numbers


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("lists") / "deals.txt"

    def read(content):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return listed(str(path))

    return read


@given(st.lists(st.tuples(st.integers(1, 200), st.integers(0, 30)), min_size=1))
def test_ranges_give_each_deal_once_and_in_order(spans):
    text = ",".join(f"{first}-{first + more}" if more else str(first) for first, more in spans)
    union = {deal for first, more in spans for deal in range(first, first + more + 1)}
    assert listed(text) == sorted(union)


@pytest.mark.parametrize(
    "deals",
    [
        range(3, 6),
        [5, 3, 4],
        np.arange(3, 6),
        "3 - 5",
        "3..5",
        "3–5",
        ["3", range(4, 6)],
        {3, 4, 5},
    ],
)
def test_what_python_may_pass(deals):
    assert listed(deals) == [3, 4, 5]


@pytest.mark.parametrize(
    ("deals", "message"),
    [
        ("0", "from 1 to 8589934591, not 0"),
        ("1-8589934592", "not 8589934592"),
        ("9-3", "9-3 runs backwards"),
        ("abc", "'abc' is neither deal numbers"),
        ("1-", "'1-' is not a deal number"),
        ("1-32,000", "write 32000, not 32,000"),
        ("9" * 5000, "is not a deal number"),
        (".", "is a folder"),
        ("", "is empty"),
        (range(0), "is empty"),
        ([1.5], "1.5 is not a deal number"),
        (None, "Name the deals"),
    ],
)
def test_bad_deals_name_the_cause(deals, message):
    with pytest.raises(PiocheError, match=message):
        listed(deals)


@pytest.mark.parametrize(
    "content",
    [
        "617\n618\n11982",
        "\ufeff617\r\n\r\n 618 \r\n11982\r\n",
        "617\n618\n11982\n".encode("utf-16"),
        "617, 618; 11982\n",
        "617,618,11982\n",
        "[617, 618, 11982]",
        "617 - 618\n11982\n",
        "617 to 618\n11982\n",
        "My 3 hard deals\n=====\n617 # easy\n// 5\n618\nWorse:\n11982\n",
        "Deal 617\nGame #618\n- 11982\n",
        "Deals: 617, 618, 11982",
        "deal\n617.0\n618.0\n11982.0\n",
        'Deal\n"617"\n"618"\n"11,982"\n',
        "deal,verdict,moves\n617,solved,90\n618,solved,95\n11982,impossible,0\n",
        "Results 2026\n\nid;Deal No.;moves\n1;617;90\n;;\n2;618;95\n3;11.982;0\n",
        "game\tdeal\nfreecell\t617\nfreecell\t618\nfreecell\t11982\n",
        "moves  deal\n   90   617\n   95   618\n    0 11982\n",
        'deal,note\n617,"line 1\nline 2"\n6.18E+02,\n\uff11\uff11982,\n',
        "```\n617\n618\n11982\n```\n",
        "617 Win 5120 1\n618 IMP 88000 2\n11982 Win 731 0\n",
        "3 hard deals\n617,solved\n618,very hard\n11982,impossible\n",
        "Easy: 617, 618\n11982\n",
        "S\t617\nInt\t618\nS\t11982\n",
        "Results 2026\nsolved,617\nsolved,618\nImpossible: 11982\n",
        "Hard deals\n617\n618\n11982\n",
        "| n | deal |\n|---|---|\n| 1 | 617 |\n| 2 | 618 |\n| 3 | 11982 |\n",
    ],
)
def test_files_as_people_write_them(read, content):
    assert read(content) == [617, 618, 11982]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("deal,note\nNaN,hard\n617,ok\n", "line 2: 'NaN' is not a deal number"),
        ("deal,note\n,hard\n617,ok\n", "line 2: the deal's cell is empty"),
        ("617\n11,982\n", "line 2: '11,982' could be one deal or several"),
        ("617\n11 982\n", "Write 11982 for one"),
        ("617\n6l8\n", "line 2: '6l8' is not a deal number"),
        ("617\n#618\n", "line 2: '#618' is not a deal number"),
        ("617\n1.19E+04\n", "line 2: '1.19E.04' is not"),
        ("617 hard\n618\n", "line 1: 'hard' is not"),
        ("617\n-5\n", "line 2: '-5' is not"),
        ("617\n0\n", "line 2: Deal numbers run from 1"),
        ("deal,moves\n11,982,90\n", "line 2: 3 columns, but the header has 2"),
        ("id,moves\n617,90\n", "line 1: no column is named `deal`"),
        ("deal,moves\n,90\n", "line 2: the deal's cell is empty"),
        ("deal,moves\n#REF!,90\n", "line 2: '#REF!' is not"),
        ("deal\nNaN\n617\n", "line 2: 'NaN' is not"),
        ('deal,note\n617,"5 long\n618,\n', "a quote is not closed"),
        ("8101 84 15320\n8102 91 733\n", "line 1: which of these 3 columns"),
        ("id moves\n1,617\n2,1941\n3,178\n", "line 2: which of these 2 columns"),
        ("8101\t84\t0.5\n8102\t7\n", "which of these 3 columns"),
        ("S 4021 84\nS 4022 91\n", "which of these 2 columns"),
        ("617\nSolved: 1\n", "line 2: 'Solved:' is not"),
        ("# nothing\n", "holds no deal numbers"),
        (b"1\n" * (FILE_LIMIT // 2 + 1), "larger than the limit of 16 MiB"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_bad_files_name_the_line(read, content, message):
    with pytest.raises(PiocheError, match=message):
        read(content)


def test_several_deals_a_line_are_a_list_if_they_are_in_order_or_many(read):
    assert read("11 12 13\n14 15 16\n") == list(range(11, 17))
    assert read("9 8 7 6 5 4 3 2\n1 10 11\n") == list(range(1, 12))


def test_notices_of_titles_are_counted(read, caplog):
    caplog.set_level("INFO")
    assert read("".join(f"Note {n} above\n" for n in range(565)) + "617") == [617]
    (notice,) = caplog.messages
    assert notice.endswith("7, 8 and 557 more are taken for titles.")


@given(st.binary(max_size=40) | st.text('0123456789 ,;"#\n\t|²٣deal', max_size=30))
def test_any_file_is_read_or_refused(read, content):
    with suppress(PiocheError):
        assert all(1 <= deal < 2**33 for deal in read(content))


@given(st.integers(1, 300), st.integers(1, 300), st.integers(0, 2**63 - 1))
def test_a_sample_is_sorted_distinct_and_inside_a_larger_one(size, extra, seed):
    population = ["1-500", "1001-1100"]
    small, large = listed(population, size, seed), listed(population, size + extra, seed)
    assert small == sorted(set(small)) and len(small) == size
    assert set(small) < set(large) <= set(listed(population))


def test_a_seed_keeps_its_sample():
    assert listed(None, 3, seed=1) == [1483755059, 4774187027, 8435721131]


def test_sorting_in_slices_changes_nothing(monkeypatch):
    whole = listed(None, 5000)
    monkeypatch.setattr(selection, "_SORTED_AT_ONCE", 700)
    assert listed(None, 5000) == whole


def test_samples_are_even():
    pairs = Counter(tuple(listed("1-5", 2, seed)) for seed in range(500))
    tenths = Counter(deal * 10 // 2**33 for deal in listed(None, 50_000))
    for counts in pairs, tenths:
        expected = counts.total() / 10
        chi_square = sum((count - expected) ** 2 / expected for count in counts.values())
        assert len(counts) == 10 and chi_square < 27.9  # The 99.9% point, 9 degrees of freedom.


@pytest.mark.parametrize(
    ("sample", "seed", "message"),
    [(11, 0, "cannot be drawn from 10"), (10**7 + 1, 0, "1 to 10,000,000"), (1, -1, "seed")],
)
def test_bad_samples(sample, seed, message):
    with pytest.raises(PiocheError, match=message):
        select("1-10", sample, seed)


def test_two_columns_that_could_hold_the_deals_are_refused(read):
    with pytest.raises(PiocheError, match="in 'game' or in 'seed'"):
        read("game,seed\n1,617\n2,1941\n")
