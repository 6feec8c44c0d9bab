"""Reading the data files of SPSS (.sav, .zsav) and Stata (.dta), through pyreadstat."""

import io
import re

import pandas as pd

from peerrank import limits
from peerrank.io.archives import check_expansion
from peerrank.io.options import ReadOptions
from peerrank.io.parsing import check_table_size
from peerrank.io.table.typed.categories import apply_value_labels
from peerrank.io.table.typed.libraries import reporting_damage, require_extra
from peerrank.io.table.typed.stata_strings import long_string_bytes
from peerrank.notices import Notice

_SPSS = re.compile(rb"\$FL[23]@\(#\)")
# Before Stata 13, a file starts with the number of its format (104 to 115), its byte order, and the bytes 1 and 0.
_STATA = re.compile(rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00")


def detect(data: bytes) -> bool:
    """Recognise the file by how it starts."""
    return bool(_SPSS.match(data) or _STATA.match(data))


def read_frames(file: str, data: bytes, options: ReadOptions, warnings: list[Notice]) -> dict[str, pd.DataFrame]:
    """Read the file's one frame, with its value labels applied. Values that it declares missing are blank."""
    is_spss = _SPSS.match(data) is not None
    kind = "an SPSS file" if is_spss else "a Stata file"
    require_extra("pyreadstat", "statistics", kind)
    import pyreadstat

    read = pyreadstat.read_sav if is_spss else pyreadstat.read_dta
    with reporting_damage(kind):
        _, metadata = read(io.BytesIO(data), metadataonly=True, encoding=options.encoding)
    check_table_size(metadata.number_rows or 0, metadata.number_columns)
    if not is_spss:
        with reporting_damage(kind):
            check_expansion(long_string_bytes(data, metadata.number_rows, metadata.number_columns), data)
    # An SPSS file need not declare its rows. One row past the limit shows that there are too many.
    row_limit = limits.CELLS // max(metadata.number_columns, 1) + 1
    with reporting_damage(kind):
        frame, metadata = read(io.BytesIO(data), row_limit=row_limit, encoding=options.encoding)
    check_table_size(*frame.shape)

    ordinal = {name for name, measure in metadata.variable_measure.items() if measure == "ordinal"}
    return {"": apply_value_labels(frame, metadata.variable_value_labels, ordinal, file, warnings)}
