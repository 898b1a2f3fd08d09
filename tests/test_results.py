import evbench
from evbench import Backbone, Representation, Task, spec
from evbench.runner.store import read_records
from evbench.runner.suite_file import read_suite
from tests.conftest import ROOT


def test_every_published_record_opens_whole(cli):
    """A later record format must keep this passing, by a migration if need be."""
    folders = [path.parent for path in ROOT.glob("results/*/trials") if path.parent.name != "local"]
    files = [file for folder in folders for file in folder.glob("trials/*.json")]
    records = read_records(folders)
    assert len(records) == len(files) > 100
    assert all(record.status == "done" and record.outcome.scores for record in records)
    assert len(evbench.load_results(*folders)) == sum(len(r.outcome.scores) for r in records)
    for folder in folders:
        report = cli("report", folder, "--format", "markdown")
        assert not report.stderr
        assert report.stdout == (folder / "README.md").read_text("utf-8")


def test_the_shipped_ncars_recipe_is_the_one_that_validated_best():
    search = evbench.load_results(ROOT / "results/ncars-search")
    search = search[(search.dataset == "ncars") & (search.metric == "val_accuracy")]
    winner = search.groupby(["protocol", "backbone", "representation"]).value.mean().idxmax()
    (run,) = read_suite("ncars-best").blocks
    shipped = (*run.tasks, *run.backbones, *run.representations)
    for kind, ours, best in zip((Task, Backbone, Representation), shipped, winner, strict=True):
        assert spec.single(kind, ours).plugin == spec.single(kind, best).plugin
