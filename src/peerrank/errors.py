"""The errors that peerrank raises on purpose. Their text is written for the person who supplied the input."""


class PeerrankError(Exception):
    """Base of every error that peerrank raises on purpose."""


class InputError(PeerrankError, ValueError):
    """A file, a table or an option cannot be used. The message names the place, the cause and the remedy."""


class OptionError(InputError):
    """An option is wrong whatever the data holds. The command line exits 2 for it, as for any bad argument."""


class FitError(PeerrankError):
    """A model could not be fitted to input that was read correctly."""
