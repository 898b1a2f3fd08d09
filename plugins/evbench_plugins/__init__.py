"""The built-in plugins. They register through the same hooks as any other package."""

from pathlib import Path

from evbench import hookimpl


def _below(folder: str, classes: dict[str, str]) -> dict[str, str]:
    return {name: f"{__name__}.{folder}.{target}" for name, target in classes.items()}


@hookimpl
def evbench_representations() -> dict[str, str]:
    return _below(
        "representations",
        {
            "two-channel": "counts:TwoChannel",
            "four-channel": "latest:FourChannel",
            "voxel": "binned:Voxel",
            "occupancy": "counts:Occupancy",
            "evrep": "evrep:EvRep",
            "acdf": "acdf:Acdf",
            "evsurface": "latest:EvSurface",
            "time-surface": "latest:TimeSurface",
            "tore": "latest:Tore",
            "hats": "hats:Hats",
            "bina-rep": "binned:BinaRep",
            "stacked-histogram": "binned:StackedHistogram",
            "event-stack": "nested:EventStack",
            "ergo12": "nested:Ergo12",
            "event-groups": "sliced:EventGroups",
            "gaussian-polarities": "sliced:GaussianPolarities",
            "frequency": "counts:Frequency",
            "sae": "latest:Sae",
            "lif": "lif:Lif",
            "est": "learned:Est",
            "matrix-lstm": "learned:MatrixLstm",
            "evrepsl": "evrepsl:EvRepSL",
        },
    )


@hookimpl
def evbench_backbones() -> dict[str, str]:
    return _below(
        "backbones",
        {"eff": "eff:Eff", "resnet": "timm_models:ResNet", "timm": "timm_models:Timm"},
    )


@hookimpl
def evbench_tasks() -> dict[str, str]:
    return _below(
        "tasks",
        {
            "classification": "classification:Classification",
            "flow": "flow:Flow",
            "throughput": "throughput:Throughput",
            "localization": "localization:Localization",
            "complexity": "complexity:Complexity",
            "robustness": "robustness:Robustness",
            "flow-robustness": "robustness:FlowRobustness",
            "next-frame": "next_frame:NextFrame",
        },
    )


@hookimpl
def evbench_datasets() -> dict[str, str]:
    return _below(
        "datasets",
        {
            "sim-shapes": "sim_shapes:SimShapes",
            "sim-flow": "sim_flow:SimFlow",
            "sim-davis": "sim_davis:SimDavis",
            "nmnist": "nmnist:NMNIST",
            "ncars": "ncars:NCars",
            "ncaltech101": "ncaltech101:NCaltech101",
            "cifar10-dvs": "cifar10_dvs:Cifar10Dvs",
            "asl-dvs": "asl_dvs:AslDvs",
            "dvs-gesture": "dvs_gesture:DvsGesture",
            "recordings": "recordings:Recordings",
            "folder": "folder:Folder",
            "ijrr": "ijrr:Ijrr",
            "hqf": "hqf:Hqf",
            "davis": "davis:Davis",
            "mvsec": "mvsec:Mvsec",
            "dsec": "dsec:Dsec",
            "flow-folder": "flow_folder:FlowFolder",
        },
    )


@hookimpl
def evbench_suites() -> dict[str, Path]:
    return {path.stem: path for path in sorted(Path(__file__).parent.glob("suites/*.toml"))}
