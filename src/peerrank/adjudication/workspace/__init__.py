"""A job on disk: an append-only log that any number of people can work on at once."""
