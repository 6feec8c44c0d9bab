"""The most work that a round takes in. The number of files in a download is limited by `peerrank.limits.FILES`."""

from peerrank.limits import MEGABYTE

FILE_BYTES = 50 * MEGABYTE
"""The most bytes in one file of work, or in a zip that a student handed in."""

PIECE_FILES = 200
"""The most files in one piece of work, once its zips are unpacked."""

PIECE_BYTES = 200 * MEGABYTE
"""The most bytes in one piece of work, once its zips are unpacked."""

DOWNLOAD_BYTES = 10_000 * MEGABYTE
"""The most bytes in all the work together, once it is unpacked."""
