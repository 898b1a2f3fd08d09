"""Terminal output. Tables go to standard output; progress, logs and errors to standard error."""

import sys
from typing import NoReturn

from rich.console import Console

# Markup and emoji codes are off so that a user's `[name]` or `:name:` stays text.
stdout = Console(markup=False, emoji=False, highlight=False)
stderr = Console(markup=False, emoji=False, highlight=False, stderr=True, soft_wrap=True)


def fail(message: str) -> NoReturn:
    stderr.print(f"error: {message}", style="red")
    sys.exit(2)
