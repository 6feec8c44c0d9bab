"""Counting what a workbook expands to, before it is built.

A workbook stores a repeated text, cell or row once, so unpacking it shows only a part of its size.
"""

from dataclasses import dataclass

from peerrank import limits
from peerrank.io.archives import check_expansion
from peerrank.io.parsing import Fault, check_table_size


@dataclass
class Budget:
    """The running totals of one workbook, over all its sheets. Each method raises a Fault once a limit is passed."""

    data: bytes
    """The file, whose size decides how far it may expand."""
    n_cells: int = 0
    n_bytes: int = 0

    def add_sheet(self, n_rows: int, n_columns: int) -> None:
        """Count the rectangle around a sheet's values. calamine allocates it, and aborts the process if it cannot."""
        check_table_size(n_rows, n_columns)
        self.n_cells += n_rows * n_columns
        if self.n_cells > limits.CELLS:
            raise Fault(
                f"its sheets together are over the limit of {limits.CELLS:,} cells. Save the one you need as CSV.",
                code="over_limit",
            )

    def add_repeats(self, n_bytes: int) -> None:
        """Count content that the file stores once, at the size of all its repeats."""
        self.n_bytes += n_bytes
        check_expansion(self.n_bytes, self.data)
