"""The largest input that is read. Each limit is far above real use, and is listed in docs/input.md."""

MEGABYTE = 2**20

FILE_BYTES = 2**30
"""The most bytes in one file, and in everything that one archive or workbook expands to."""

EXPANSION = 500
"""How many times its own size an archive or workbook may grow, once it is past `FREE_EXPANSION_BYTES`."""

FREE_EXPANSION_BYTES = 2**25
"""The size to which any archive or workbook may expand, however small it is."""

SHARED_TEXT_EXPANSION = 8
"""How many times further the repeats of a text may expand if they are read as one text, and copied only where used."""

PARSED_EXPANSION = 16
"""How many times its length the records of a JSON or XML document may take in memory, once past `FREE_PARSED_BYTES`.

Records of a rater, an item and a score take about 5 times their length, and empty ones 60 times. The JSON
in the cells of a text table is held to the same limit, and so are the blank lines of any text.
"""

FREE_PARSED_BYTES = 2**27
"""The memory that the records of any JSON or XML document may take, however short it is."""

FILES = 100_000
"""The most files in one archive or folder."""

LINE_CHARACTERS = 2**24
"""The longest line of a table or a PGF file. A JSON or XML document may be a single line of any length."""

CELL_CHARACTERS = 2**22
"""The longest cell of a table in a text file."""

COLUMNS = 100_000
"""The most columns in one table."""

CELLS = 50_000_000
"""The most cells in one table, counted as rows times columns, so that blank cells count too."""

LIST_ITEMS = 100_000
"""The most items in one ranking."""

NESTING = 100
"""The most levels in a JSON or XML document."""
