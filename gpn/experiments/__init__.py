"""The ablations and baselines of the two published networks, on any clips."""
