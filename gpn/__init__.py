"""The Generator-Pretester Network: video decoding, backbones, ranking and training."""
