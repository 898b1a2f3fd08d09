"""Terminal output. Tables go to standard output; progress, logs and errors to standard error."""

from rich.console import Console

# Markup and emoji codes are off so that a user's `[name]` or `:name:` stays text.
stdout = Console(markup=False, emoji=False, highlight=False)
stderr = Console(markup=False, emoji=False, highlight=False, stderr=True, soft_wrap=True)
