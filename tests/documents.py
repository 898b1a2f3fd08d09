"""Runs the commands and code of a Markdown page as a reader would, in a sandbox.

- A `sh` block runs in bash, and a `python` block as a script. Both must succeed.
- A block of any language with `title="name"` after it is saved as that file.
- Any other block, such as sample output, is left alone.
"""

import os
import re
import site
import subprocess
import sysconfig
import venv
from pathlib import Path

_BLOCK = re.compile(r'^```(\w*)(?: title="(.+?)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)


def blocks(page):
    """The language, file name and text of each fenced block."""
    return _BLOCK.findall(Path(page).read_text("utf-8"))


class Sandbox:
    """An empty folder, and a new venv that borrows this one's packages and installs in itself."""

    def __init__(self, parent, prefix="venv"):
        self.folder, prefix = parent / "work", parent / prefix
        self.folder.mkdir(parents=True)
        venv.create(prefix, symlinks=True)
        packages = Path(sysconfig.get_path("purelib", "venv", {"base": prefix}))
        lines = (f"import site; site.addsitedir({folder!r})\n" for folder in site.getsitepackages())
        (packages / "borrowed.pth").write_text("".join(lines))
        for tool in ("evbench", "pip", "pytest"):
            script = prefix / "bin" / tool
            script.write_text(f'#!/bin/sh\nexec python -P -m {tool} "$@"\n')
            script.chmod(0o755)
        self._environment = os.environ | {
            "PATH": f"{prefix / 'bin'}{os.pathsep}{os.environ['PATH']}",
            "PIP_NO_INDEX": "1",
            "PIP_NO_BUILD_ISOLATION": "0",  # pip reads this one backwards
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        }

    def run(self, code, language="sh", status=0):
        program = {"sh": ["bash", "-eo", "pipefail"], "python": ["python"]}[language]
        options = {"cwd": self.folder, "env": self._environment, "text": True}
        result = subprocess.run([*program, "-c", code], capture_output=True, **options)
        assert result.returncode == status, f"{code}\n{result.stdout}{result.stderr}"
        return result

    def follow(self, page, skip=()):
        """What each block printed. Commands that start with one of `skip` are left out."""
        printed = []
        for language, name, text in blocks(page):
            if name:
                (self.folder / name).write_text(text, "utf-8")
            elif language in ("sh", "python"):
                lines = [line for line in text.splitlines() if not line.startswith(tuple(skip))]
                printed.append(self.run("\n".join(lines), language).stdout)
        return printed
