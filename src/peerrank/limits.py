"""The largest input that is read. Each limit is far above real use, and is listed in docs/input.md."""

FILE_BYTES = 2**30
"""Of one file, and of everything that one archive or workbook expands to."""

EXPANSION = 500
"""How many times its own size an archive or workbook may grow, once it is past `FREE_EXPANSION_BYTES`."""
FREE_EXPANSION_BYTES = 2**25

FILES = 100_000
"""In one archive or folder."""

LINE_CHARACTERS = 2**24
"""Of one line of a table or a PGF file. A JSON or XML document may be a single line of any length."""

CELL_CHARACTERS = 2**22

COLUMNS = 100_000

CELLS = 50_000_000
"""Rows times columns of one table, blank cells included."""

LIST_ITEMS = 100_000
"""In one ranking."""

NESTING = 100
"""Levels of a JSON or XML document."""
