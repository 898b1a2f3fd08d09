"""Regression gates: the rows of a baseline against those of new code."""
