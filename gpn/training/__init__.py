"""The training loop that backbones share, and the gate that judges its result."""
