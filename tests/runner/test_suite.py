import re
import shutil
from dataclasses import replace

import pytest

import evbench
from evbench import registry
from evbench.runner.experiment import Experiment
from evbench.runner.plan import plan
from evbench.runner.store import Store, read_records
from evbench.runner.suite import load_suite
from evbench.runner.sweep import sweep
from evbench_plugins.datasets.ncars import NCars
from tests import layouts

SHAPES, FLOW = "sim-shapes:train=18:test=9", "sim-flow:train=4:test=3"
STUDY = f"""
title = "A study"
representations = ["voxel", "evrep"]
backbones = ["eff"]
seeds = [0, 1]

[[run]]
tasks = ["classification:lr=0.5:validation=0", "throughput"]
datasets = ["{SHAPES}", "ncars:split=random"]
epochs = 7

[[run]]
datasets = ["{FLOW}"]

[[published]]
source = "A report"
columns = [
  {{ dataset = "ncars", metric = "accuracy", scale = 0.01 }},
  {{ dataset = "sim-shapes", metric = "accuracy" }},
]
rows = [
  {{ method = "Grid", representation = "voxel", values = [97.4, 0.5] }},
  {{ method = "Other", values = [80, nan] }},
]
"""


@pytest.fixture(autouse=True)
def _no_downloads_at_hand(tmp_path, monkeypatch):
    monkeypatch.setattr(NCars, "home", lambda self: tmp_path / "absent")


@pytest.fixture
def records(tmp_path):
    """The planned records of a suite's text."""

    def planned(text=STUDY, encoding="utf-8", **options):
        path = tmp_path / "study.toml"
        path.write_bytes(text.encode(encoding))
        jobs = plan(load_suite(str(path), Experiment(**options)), "cpu")
        return [job.record for job in jobs if not job.record.is_floor]

    return planned


@pytest.fixture
def ncars(tmp_path):
    return f"ncars:root={layouts.write_ncars(tmp_path / 'cars')}"


def tables(records):
    return {(record.task.name, record.dataset.name) for record in records}


def test_it_runs_what_is_at_hand_and_says_how_to_get_the_rest(records, caplog):
    planned = records()
    assert tables(planned) == {
        ("classification", "sim-shapes"),
        ("throughput", "sim-shapes"),
        ("flow", "sim-flow"),
    }
    assert not any(record.suite.departures for record in planned)
    (message,) = caplog.messages
    assert re.match("skipped ncars: .*prophesee.*-d ncars:root=PATH", message)


def test_nothing_at_hand_is_an_error(records):
    with pytest.raises(evbench.MissingDataError, match=r"(?s)none of.*ncars.*nowhere does not"):
        records('datasets = ["ncars", "nmnist:root=nowhere"]')


def test_a_root_joins_the_suites_own_spec_and_is_no_departure(records, ncars, tmp_path):
    planned = records(datasets=[ncars])
    assert tables(planned) == {("classification", "ncars"), ("throughput", "ncars")}
    assert {record.data.split for record in planned} == {"random 4+1, seed 0"}
    assert not any(record.suite.departures for record in planned)
    assert records(datasets=[NCars(root=tmp_path / "cars")]) == planned


def test_figures_are_scaled_and_go_only_where_they_belong(records, ncars):
    def figures(**options):
        published = records(**{"datasets": [ncars]} | options)[0].suite.published
        return [(figure.method, figure.value, figure.representation) for figure in published]

    assert figures() == [("Grid", 0.974, "voxel"), ("Other", 0.8, None)]
    assert figures(datasets=["sim-shapes"]) == [("Grid", 0.5, "voxel")]
    assert figures(representations=["voxel:bins=3,5"])[0] == ("Grid", 0.974, "voxel:bins=5")
    assert figures(representations=["tore"])[0] == ("Grid", 0.974, None)
    assert figures(tasks=["throughput"]) == figures(tasks=["robustness"]) == []
    assert figures(datasets=["sim-shapes"], test_on=f"{SHAPES}:seed=1") == []


def test_other_weights_keep_the_published_figure_beside_them(ncars, tmp_path):
    from evbench_plugins.representations.evrepsl import PACKAGED_WEIGHTS

    weights = shutil.copy(PACKAGED_WEIGHTS, tmp_path / "mine.safetensors")
    options = Experiment(datasets=[ncars], representations=[f"evrepsl:weights={weights}"])
    notes = plan(load_suite("evrepsl-table3", options))[0].record.suite
    assert notes.published[-1].representation == "evrepsl:weights=mine.safetensors"
    assert str(tmp_path) not in repr(notes)


@pytest.mark.parametrize(
    ("options", "subject", "own"),
    [
        ({"epochs": 1}, "epochs 1", "7"),
        ({"seeds": [3, 4, 5]}, "seeds 3 to 5", "0, 1"),
        ({"tasks": ["classification:lr=0.1"]}, "lr 0.1", "0.5"),
        ({"tasks": ["classification:epochs=2"]}, "epochs 2", "7"),
        ({"tasks": ["robustness"]}, "task robustness", "classification"),
        ({"datasets": ["sim-shapes:test=18"]}, "test 18", "9"),
        ({"representations": ["tore"]}, "representations tore", "voxel, evrep"),
        ({"backbones": ["eff:width=2"]}, "backbone eff:width=2", "eff"),
        ({"test_on": f"{SHAPES}:seed=1"}, "tested on sim-shapes", "its own test split"),
    ],
)
def test_each_option_is_a_departure(records, options, subject, own):
    expected = f"{subject}, where the paper's suite has {own}"
    assert records(**options)[0].suite.departures == [expected]


def test_options_that_change_nothing_are_no_departure(records):
    same = {"representations": ["evrep", "voxel:bins=5"], "backbones": ["eff:width=12"]}
    planned = records(tasks=["classification:lr=0.50"], seeds=[1, 0], epochs=7, **same)
    planned += records(tasks=["throughput"], seeds=[9], epochs=1, backbones=["resnet"])
    assert not any(record.suite.departures for record in planned)


def test_a_suite_without_figures_is_not_called_a_paper(records):
    (record,) = records(f'datasets = "{SHAPES}"\nrepresentations = "voxel"', seeds=[2])
    assert record.suite.departures == ["seeds 2, where the suite has 0"]


def test_a_new_representation_shares_the_suites_tables(records):
    ours = {record.table_id for record in records(representations=["tore"])}
    assert ours == {record.table_id for record in records()}


def test_a_new_task_keeps_the_recipe_of_the_task_it_builds_on(records):
    planned = records(tasks=["robustness:holes=0.5"])
    assert tables(planned) == {("robustness", "sim-shapes")}
    assert planned[0].task.parameters.items() >= {"lr": 0.5, "epochs": 7}.items()


def test_a_new_dataset_takes_the_runs_that_fit_it(records, tmp_path):
    planned = records(datasets=[f"folder:root={layouts.write_folder(tmp_path / 'mine')}"])
    assert tables(planned) == {("classification", "folder"), ("throughput", "folder")}
    assert planned[0].suite.departures[0].startswith("dataset folder")
    assert not planned[0].suite.published
    with pytest.raises(evbench.UsageError, match="flow needs flow targets"):
        records(tasks=["flow"], datasets=["sim-shapes"])


def test_validation_only_holds_data_out_even_if_the_suite_does_not(records):
    assert records()[0].data.sizes["validation"] == 0
    record = records(validation_only=True)[0]
    assert (record.data.sizes["validation"], record.data.sizes["test"]) == (9, 0)
    assert "scored on validation data only" in record.suite.departures


def test_a_share_of_nothing_may_be_written_with_decimals(records):
    text = STUDY.replace("validation=0", "validation=0.0")
    assert records(text, validation_only=True)[0].data.sizes["validation"]


def test_several_tasks_each_take_the_datasets_that_fit(records):
    text, tasks = f'datasets = ["{SHAPES}"]', ["classification", "flow"]
    planned = records(text, tasks=tasks, datasets=[SHAPES, FLOW])
    assert tables(planned) == {("classification", "sim-shapes"), ("flow", "sim-flow")}
    with pytest.raises(evbench.UsageError, match="flow needs flow targets"):
        records(text, tasks=tasks, datasets=[SHAPES])


def test_figures_belong_to_the_suites_own_test_set(records):
    text = 'test_on = "sim-shapes:test=27"' + STUDY
    options = {"tasks": ["classification"], "datasets": [SHAPES]}
    assert records(text, **options)[0].suite.published
    assert not records(text, test_on="sim-shapes:test=36", **options)[0].suite.published


def test_a_look_at_part_of_a_finished_suite_leaves_its_records_alone(tmp_path):
    suite, out = tmp_path / "study.toml", tmp_path / "out"
    suite.write_text(
        'tasks = "throughput:seconds=0:samples=1"\n'
        f'datasets = "{SHAPES}"\nrepresentations = ["voxel", "occupancy"]'
    )
    evbench.run(suite, out=out)
    before = read_records([out])
    jobs = plan(load_suite(str(suite), Experiment(representations=["voxel"])))
    (shown,) = sweep(jobs, Store(out))
    assert shown.suite.departures
    assert read_records([out]) == before


def test_paths_start_at_the_suite_file(records, tmp_path, monkeypatch):
    layouts.write_ncars(tmp_path / "a, b")
    (tmp_path / "mine.py").write_text(
        "from evbench_plugins.representations.binned import Voxel\nclass Mine(Voxel): ...\n"
    )
    text = 'datasets = "ncars:root=a, b:split=official,random"\nrepresentations = "./mine.py:Mine"'
    monkeypatch.chdir(tmp_path / "a, b")
    planned = records(text)
    assert [record.data.split[:6] for record in planned] == ["offici", "random"]
    assert planned[0].representation.label == "mine.py:Mine"


def test_extending_takes_the_figures_only_if_nothing_changes(records, tmp_path):
    (tmp_path / "base.toml").write_text(STUDY)
    assert records('extends = "base.toml"')[0].suite.published == records()[0].suite.published
    extended = records('extends = "base.toml"\nrepresentations = "tore"')
    assert [r.key for r in extended] == [r.key for r in records(representations=["tore"])]
    assert not any(record.suite.published or record.suite.departures for record in extended)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + STUDY.replace("\n", "\r\n"),
        STUDY.replace('["eff"]', '"eff"').replace("[[published]]", "[published]"),
        STUDY.replace("[0, 1]", '"0-1"').replace("= 7", '= "7"'),
        STUDY.replace("[0, 1]", '"0, 1"'),
    ],
    ids=["bom-crlf", "no-lists", "range", "seed-text"],
)
def test_a_file_as_people_save_it(records, text):
    assert records(text) == records()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("backbones", "backbone", "no key is named 'backbone'. Did you mean backbones"),
        ("epochs", "epoch", "run 1: no key is named 'epoch'. Did you mean epochs"),
        ("epochs = 7", 'title = "x"', "run 1: title belongs at the top"),
        ("scale", "scales", "published 1, columns 1: .*Did you mean scale"),
        ("epochs = 7", "epochs = 0", "run 1, epochs: .*>= 1"),
        ("[0, 1]", "[-1]", "seeds 1: .*>= 0"),
        ("[0, 1]", '"many"', "give whole numbers"),
        ('["eff"]', "[]", "backbones: .*length"),
        ("[80, nan]", "[80]", "Other has 1 values for 2 columns"),
        ('"accuracy" }', '"acuracy" }', "measures 'acuracy'. Did you mean accuracy"),
        ('"evrep"', '"evrap"', "Did you mean evrep"),
        ("lr=0.5", "lr=fast", "lr=fast is not valid"),
        ('"throughput"', '"flow"', "flow needs flow targets, which sim-shapes lacks"),
        (f'datasets = ["{FLOW}"]', "", "name the datasets"),
        ('"A study"', "A study", "not valid TOML.*line 2"),
        ('title = "A study"', 'extends = "study.toml"', "extends itself"),
        ('title = "A study"', 'extends = "standart"', "Did you mean standard"),
        ('title = "A study"', "#" * 2**20, "limit"),
    ],
    ids=lambda text: text[:20],
)
def test_mistakes_name_the_file_and_the_cause(records, old, new, message):
    with pytest.raises(evbench.Error, match=f"study.toml: .*{message}"):
        records(STUDY.replace(old, new))


def test_other_encodings_and_missing_files_are_refused(records):
    with pytest.raises(evbench.UsageError, match="save it as UTF-8"):
        records(encoding="utf-16")
    with pytest.raises(evbench.UsageError, match=r"absent\.toml: no such suite file"):
        load_suite("absent.toml", Experiment())


@pytest.mark.parametrize("name", registry.installed().entries["suite"])
def test_installed_suites_pass_the_checks_of_a_users_file(name):
    options = Experiment(tasks=["throughput"], datasets=[SHAPES])
    by_path = load_suite(registry.installed().entry("suite", name).target, options)
    by_name = load_suite(name, options)
    assert [replace(e, suite=None) for e in by_path] == [replace(e, suite=None) for e in by_name]
