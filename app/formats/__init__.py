"""File formats for pairs."""
