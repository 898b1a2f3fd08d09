"""How often `evbench compare --revisions` is right on this machine, however busy it is.

Run `pytest -s tests/benchmarks/test_gate.py`.
"""

from collections import Counter

from evbench.compare.findings import Rules, Verdict, compare
from evbench.compare.revisions import measure
from evbench.compare.worker import Request
from tests.compare.repository import commit

COMPARISONS = 20
RULES = Rules(time_threshold=0.1, score_threshold=0.02)


def test_identical_code_passes_and_a_third_more_work_is_caught(tmp_path, monkeypatch):
    """Each comparison holds one kernel that is the same on both sides and one that is slowed."""
    commit(tmp_path, "base", passes=10)
    commit(tmp_path, "slow", passes=13)
    monkeypatch.chdir(tmp_path)
    request = Request("ci", {"tasks": ["throughput"]}, [], "cpu")
    alarms, verdicts = Counter(), Counter()
    for _ in range(COMPARISONS):
        found = compare(*measure(["base", "slow"], request, RULES), RULES)
        assert len(found) == 4
        alarms.update({f.row.label for f in found if f.verdict == Verdict.REGRESSION})
        verdicts.update(f"{f.row.label} {f.verdict}" for f in found)
        print(*(f"{f.row.label} {f.change.estimate:+.1%} {f.verdict}" for f in found), sep=", ")
    print(f"By metric: {dict(verdicts)}")
    print(f"Of {COMPARISONS}: {alarms['steady']} false alarms, {alarms['edited']} slowdowns caught")
    assert alarms["steady"] == 0
    assert alarms["edited"] >= COMPARISONS - 1


def test_a_broken_kernel_is_caught_by_accuracy(tmp_path, cli):
    commit(tmp_path, "base", passes=1)
    commit(tmp_path, "broken", passes=1, broken=True)
    arguments = "--revisions", "base", "broken", "-r", "edited", "--metric", "accuracy"
    table = cli("compare", *arguments, status=1).stdout
    print(table)
    assert "Failed. 1 regression." in table
