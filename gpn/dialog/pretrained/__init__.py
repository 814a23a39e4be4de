"""Both agents played by the pretrained backbone, which needs no labels."""
