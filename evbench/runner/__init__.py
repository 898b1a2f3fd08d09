"""Plans trials, runs them, and keeps their records."""
