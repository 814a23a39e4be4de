"""The `pretrained` backbone: an open vision-language model plays every part of the GPN."""
