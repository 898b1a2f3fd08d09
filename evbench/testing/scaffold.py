"""Writes a new plugin package from the files in `template/`."""

import keyword
import re
from importlib.util import find_spec
from pathlib import Path
from string import Template

from evbench import registry
from evbench.errors import UsageError
from evbench.runner.record import FLOOR

_TEMPLATES = Path(__file__).parent / "template"
_FILES = {
    "pyproject.toml": "project.txt",
    "README.md": "readme.txt",
    ".gitignore": "ignore.txt",
    "src/$module/__init__.py": "hooks.txt",
    "src/$module/representation.py": "representation.txt",
    "tests/test_representation.py": "test.txt",
}
_LONGEST_NAME = 40


def write_package(name: str, parent: Path) -> Path:
    """Make the folder `name`, which must not exist, with a representation of that name."""
    if len(name) > _LONGEST_NAME or not re.fullmatch(r"[a-z][a-z0-9]*([-_][a-z0-9]+)*", name):
        raise UsageError(
            f"{name!r} cannot name a plugin: use up to {_LONGEST_NAME} lower-case letters, digits "
            "and single hyphens or underscores, starting with a letter, as in my-surface"
        )
    words, folder = re.split("[-_]", name), parent / name
    module = "_".join(["evbench", *words])
    if folder.exists() or folder.is_symlink():
        raise UsageError(f"{folder} already exists; choose another name, or move it away")
    if name in (FLOOR, *registry.installed().entries["representation"]) or find_spec(module):
        raise UsageError(f"the name {name!r} is taken; choose another")
    cls = "".join(map(str.capitalize, words))
    if keyword.iskeyword(cls):
        cls += "Representation"
    values = {"name": name, "module": module, "cls": cls, "package": module.replace("_", "-")}
    folder.mkdir()
    for target, source in _FILES.items():
        file = folder / Template(target).substitute(values)
        file.parent.mkdir(parents=True, exist_ok=True)
        template = Template((_TEMPLATES / source).read_text("utf-8"))
        file.write_text(template.substitute(values), "utf-8")
    return folder
