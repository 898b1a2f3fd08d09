import json
import os
import subprocess
import sys

from tests.report.records import record, rows, save


def test_folders_merge_and_a_damaged_record_is_named_and_skipped(cli, tmp_path):
    save(rows({"a": [0.9, 0.91], "b": [0.5, 0.52]}), tmp_path / "mine")
    save(rows({"a": [0.9, 0.91, 0.92]}), tmp_path / "theirs" / "below")
    (damaged,) = save([record("c", 0.99)], tmp_path / "cut").glob("trials/*")
    damaged.write_bytes(damaged.read_bytes()[:99])
    result = cli("report", "mine", "theirs", "cut", "--format", "json")
    found = sorted((row["representation"], row["seed"]) for row in json.loads(result.stdout))
    assert found == [("a", 0), ("a", 1), ("a", 2), ("b", 0), ("b", 1)]
    assert damaged.name in "".join(result.stderr.split())


def test_the_format_follows_the_extension_unless_given(cli, tmp_path):
    save(rows({"a": [0.9]}), tmp_path / "results" / "local")
    cli("report", "-o", "new/table.TEX")
    assert r"\toprule" in (tmp_path / "new/table.TEX").read_text()
    cli("report", "-o", "table.tex", "--format", "csv")
    assert (tmp_path / "table.tex").read_text().startswith("task,dataset,")
    assert "give --format" in cli("report", "-o", "table.xlsx", status=2).stderr


def test_output_goes_through_a_link_and_replaces_no_pipe(cli, tmp_path):
    save(rows({"a": [0.9]}), tmp_path / "results" / "local")
    (tmp_path / "link.md").symlink_to("paper.md")
    cli("report", "-o", "link.md")
    assert "0.900" in (tmp_path / "paper.md").read_text()
    os.mkfifo(tmp_path / "pipe.md")
    assert "not a plain file" in cli("report", "-o", "pipe.md", status=2).stderr


def test_a_folder_without_results_is_refused(cli):
    assert "no results here" in cli("report", ".", status=2).stderr
    assert "no such results folder" in cli("report", "absent", status=2).stderr


def test_reports_load_nothing_heavy():
    code = (
        "import sys, evbench.report.html;"
        "assert not {'torch', 'numba', 'matplotlib', 'scipy.stats'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
