"""Speed and quality figures. Run `python -m benchmarks --help`."""
