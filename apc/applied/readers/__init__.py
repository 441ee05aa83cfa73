"""Reading a Lexis table from a file as people save it.

The steps run in this order: `sheets` (rows of text), `layouts` or `nci` with `headers` (a record
for each cell), `strata` and `groups` with `labels` (which records count), `values` (numbers) and
`measures` (counts or rates). `read_table` is their outline, and `many` runs it for each stratum.
"""

from apc.applied.readers.many import read_tables
from apc.applied.readers.read import read_table

__all__ = ["read_table", "read_tables"]
