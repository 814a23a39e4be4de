"""The ablations, baselines and downstream test of Su et al. (2021), on any clips."""
