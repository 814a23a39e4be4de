"""The `compact` backbone: the network of Su et al. (2021), trained on the project's pairs."""
