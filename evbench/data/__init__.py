"""From a dataset to splits of decoded examples."""
