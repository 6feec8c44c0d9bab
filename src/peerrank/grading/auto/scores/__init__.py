"""The default model for scores, as docs/methods/auto.md sets it out. Start reading at `estimator`."""
