"""Where trials run: in this process, in worker processes, or on a Slurm cluster."""
