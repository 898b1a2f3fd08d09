"""The one training loop, and the base of the tasks that use it."""
