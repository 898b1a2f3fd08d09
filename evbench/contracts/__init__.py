"""What a plugin must provide. Importing these loads neither torch nor numba."""
