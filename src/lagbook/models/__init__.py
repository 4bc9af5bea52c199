"""Models, bands and inference: arrays in, arrays out."""
