"""The built-in representations."""
