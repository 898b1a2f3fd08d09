"""One git revision in a temporary folder, set up so that Python imports it and no other."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import entry_points
from pathlib import Path

from evbench.errors import DataError, UsageError

WORKING_TREE = "."
# With these on, reading a tree could write into .git or leave files out.
_GIT_FEATURES = "splitIndex", "fsmonitor", "sparseCheckout"


@dataclass(frozen=True)
class Package:
    """A distribution whose plugins lie in the repository."""

    name: str
    points: Mapping[str, str]
    """Its `evbench` entry points."""

    @property
    def stem(self) -> str:
        return re.sub(r"\W+", "_", self.name).lower()

    @property
    def modules(self) -> set[str]:
        return {target.partition(":")[0].partition(".")[0] for target in self.points.values()}


class Checkout:
    def __init__(self, revision: str, folder: Path) -> None:
        self.revision, self.folder = revision, folder
        self.repository = Path(_git(Path.cwd(), "rev-parse", "--show-toplevel").strip()).resolve()
        self.tree = folder / "tree"
        self.tree.mkdir(parents=True)
        if revision == WORKING_TREE:
            self._copy_working_tree()
        else:
            self._export()
        self.cwd = self.tree / Path.cwd().resolve().relative_to(self.repository)
        self.cwd.mkdir(parents=True, exist_ok=True)
        self._homes = self._importable()
        self.packages = self._declared() or self._installed()
        self._link_untracked()
        self._write_metadata()

    def _export(self) -> None:
        """Through an index of its own, so that nothing under .git changes."""
        name = f"{self.revision}^{{tree}}"
        try:
            tree = _git(self.repository, "rev-parse", "--verify", "--end-of-options", name).strip()
        except UsageError:
            raise UsageError(
                f"{self.repository} has no revision {self.revision!r}; a shallow clone may need "
                "`git fetch --unshallow`"
            ) from None
        index = {"GIT_INDEX_FILE": str(self.folder / "index")}
        _git(self.repository, "read-tree", tree, **index)
        _git(self.repository, "checkout-index", "--all", f"--prefix={self.tree}/", **index)

    def _copy_working_tree(self) -> None:
        for name in self._listed("--cached", "--others", "--exclude-standard"):
            source, copy = self.repository / name, self.tree / name
            # Untracked data may be huge; it is linked later.
            wanted = source.suffix in {".py", ".toml"} or name in self._tracked
            if wanted and (source.is_file() or source.is_symlink()):
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(source, copy, follow_symlinks=source.is_file())

    @cached_property
    def _tracked(self) -> set[str]:
        return set(self._listed("--cached"))

    def _listed(self, *options: str) -> list[str]:
        return _git(self.repository, "ls-files", "-z", *options).split("\0")[:-1]

    def _link_untracked(self) -> None:
        """Relative paths to untracked data and suites keep working."""
        for name in self._listed("--others", "--directory"):
            self._link(Path(name))

    def _link(self, name: Path) -> None:
        source, link = self.repository / name, self.tree / name
        if name.name == "__pycache__" or name.suffix in {".egg-info", ".dist-info"}:
            return
        if not os.path.lexists(link):
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(source)
        elif link.is_dir() and not link.is_symlink() and source.is_dir():
            for child in source.iterdir():
                self._link(name / child.name)

    def _importable(self) -> dict[str, Path]:
        """For each name that could be a top-level module, the shallowest folder that holds it."""
        homes: dict[str, Path] = {}
        for file in sorted(self.tree.rglob("*.py"), key=lambda file: (len(file.parts), file)):
            module = file.parent if file.name == "__init__.py" else file
            if not (module.parent / "__init__.py").exists():
                homes.setdefault(module.stem, module.parent)
        return homes

    def _declared(self) -> list[Package]:
        """The project around the current folder; if there is none, those below it."""
        around = [f / "pyproject.toml" for f in (self.cwd, *self.cwd.parents)]
        around = [file for file in around if file.is_relative_to(self.tree) and file.is_file()]
        nearest = next(filter(None, map(self._package, around)), None)
        below = map(self._package, sorted(self.cwd.rglob("pyproject.toml")))
        return [nearest] if nearest else list(filter(None, below))

    def _package(self, file: Path) -> Package | None:
        try:
            project = tomllib.loads(file.read_text("utf-8-sig")).get("project", {})
        except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
            raise DataError(f"{file.relative_to(self.tree)} at {self.revision}: {error}") from None
        points = project.get("entry-points", {}).get("evbench")
        return Package(project["name"], points) if points and "name" in project else None

    def _installed(self) -> list[Package]:
        """For projects that declare their entry points elsewhere, as in setup.py."""
        points: dict[str, dict[str, str]] = {}
        for point in entry_points(group="evbench"):
            if point.dist and point.module.partition(".")[0] in self._homes:
                points.setdefault(point.dist.name, {})[point.name] = point.value
        return [Package(*item) for item in points.items()]

    def _write_metadata(self) -> None:
        """Shadow any installed copy's entry points with this revision's."""
        for package in self.packages:
            info = self.folder / "metadata" / f"{package.stem}-0.dist-info"
            info.mkdir(parents=True, exist_ok=True)
            header = f"Metadata-Version: 2.1\nName: {package.name}\nVersion: 0\n"
            (info / "METADATA").write_text(header, "utf-8")
            lines = (f"{name} = {target}\n" for name, target in package.points.items())
            (info / "entry_points.txt").write_text("".join(["[evbench]\n", *lines]), "utf-8")

    @cached_property
    def modules(self) -> set[str]:
        """The top-level modules that must come from this revision."""
        names = {package.stem for package in self.packages}
        plugins = {module for package in self.packages for module in package.modules}
        return plugins | (names & self._homes.keys())

    def environment(self) -> dict[str, str]:
        homes = [self._homes[name] for name in sorted(self.modules) if name in self._homes]
        # Editable installs put folders of the working tree on the path.
        editable = [Path(entry).resolve() for entry in sys.path if os.path.isabs(entry)]
        homes += [self.tree / f.relative_to(self.repository) for f in editable if self._lent(f)]
        paths = [self.folder / "metadata", *homes, os.environ.get("PYTHONPATH")]
        return {**os.environ, "PYTHONPATH": os.pathsep.join(map(str, filter(None, paths)))}

    def relocated(self, text: str) -> str:
        """A spec or a suite, with absolute paths into the repository pointing into this copy."""
        return text.replace(f"{self.repository}{os.sep}", f"{self.tree}{os.sep}")

    def _lent(self, path: Path) -> bool:
        """Whether it is in the user's working tree, and not in a virtual environment there."""
        apart = Path(sys.prefix).resolve(), self.folder.resolve()
        inside = [folder for folder in apart if self.repository in folder.parents]
        return path.is_relative_to(self.repository) and not any(map(path.is_relative_to, inside))

    def holds(self, file: str) -> bool:
        return Path(file).resolve().is_relative_to(self.tree)

    def refuse_strays(self, files: Mapping[str, str], guarded: Collection[str]) -> None:
        """No module may come from the working tree, nor a `guarded` one from an installed copy."""
        for name, file in files.items():
            path = Path(file).resolve()
            suspect = self._lent(path) or name.partition(".")[0] in guarded
            if suspect and not self.holds(file):
                raise UsageError(
                    f"{self.revision} would run {path}, which is not part of that revision. "
                    "Commit it; for compiled extensions, build each side and compare the folders"
                )


def _git(folder: Path, *arguments: str, **variables: str) -> str:
    settings = [word for name in _GIT_FEATURES for word in ("-c", f"core.{name}=false")]
    command = ["git", "--no-optional-locks", *settings, *arguments]
    done = subprocess.run(command, cwd=folder, env=os.environ | variables, capture_output=True)
    if done.returncode:
        raise UsageError(f"--revisions needs a git repository: {os.fsdecode(done.stderr).strip()}")
    return os.fsdecode(done.stdout)
