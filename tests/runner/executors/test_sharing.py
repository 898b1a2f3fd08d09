"""Two commands at once, and what `evbench status` says meanwhile."""

from pathlib import Path

from tests.runner.executors.stage import CLOCK, PLAY, leftovers, probing, records, until


def test_two_commands_divide_the_trials(stage):
    first = stage.start(*probing("linger,a,b"))
    until(lambda: stage.journal("start"))
    second = stage.start(*probing("linger,a,b", "--jobs", 2))
    until(lambda: len(records()) == 2 and "waiting for another command" in stage.said(second))
    stage.mend()
    stage.finish(first)
    stage.finish(second)
    assert sorted(entry["does"] for entry in stage.journal("start")) == ["a", "b", "linger"]
    assert leftovers() == []


def test_one_trial_under_two_grids_runs_once(stage):
    first = stage.start(*probing("linger", task=PLAY))
    until(lambda: stage.journal("start"))
    second = stage.start(*probing("linger", task=f"{PLAY}:rate=1,2"))
    until(lambda: len(stage.journal("start")) == 2)
    stage.mend()
    stage.finish(first)
    stage.finish(second)
    assert [entry["rate"] for entry in stage.journal("start")] == [1, 2]
    assert len({record.trial_id for record in records() if record.status == "done"}) == 3
    assert leftovers() == []


def test_two_grids_of_one_command_share_a_trial(stage):
    stage.run(tasks=[f"{PLAY}:rate=1,2", f"{PLAY}:rate=2,3"])
    assert [entry["rate"] for entry in stage.journal("start")] == [1, 2, 3]
    assert len(records()) == 4


def test_a_timing_waits_for_other_commands_and_they_for_it(stage):
    training = stage.start(*probing("linger,work", "--out", "a"))
    until(lambda: stage.journal("start"))
    timing = stage.start(*probing("x,y", "--out", "b", task=f"{CLOCK}:steps=20"))
    until(lambda: "timings run alone" in stage.said(timing))
    stage.mend()
    stage.finish(training)
    stage.finish(timing)
    order = [entry["does"] for entry in stage.journal()]
    assert order == ["linger", "linger", "x", "x", "y", "y", "work", "work"]


def test_status_follows_a_run(stage, cli):
    command = stage.start(*probing("work,allocate,linger,later"))
    until(lambda: len(stage.journal("start")) == 3)
    *lines, counts = cli("status", "results", status=1).stdout.splitlines()
    assert counts == "1 done, 1 running, 0 queued, 1 missing, 1 failed"
    expected = [("running", "linger"), ("missing", "later"), ("failed", "MemoryError")]
    for line, (state, word) in zip(lines, expected, strict=True):
        assert line.startswith(state)
        assert word in line
    command.kill()
    command.wait()
    assert "0 running, 0 queued, 2 missing" in cli("status", status=1).stdout
    stage.mend()
    stage.run("work,allocate,linger,later")
    assert cli("status").stdout == "4 done, 0 running, 0 queued, 0 missing, 0 failed\n"


def test_status_of_a_folder_without_trials(stage, cli):
    Path("empty").mkdir()
    assert "no trials here" in cli("status", "empty", status=2).stderr
