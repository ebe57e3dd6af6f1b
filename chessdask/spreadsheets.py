"""CSV that a spreadsheet opens without running anything that a player or an event is named."""

from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

# A lone sign, such as the time control "-", is no formula.
_FORMULA_START = r"(?s)^(\s*[=+\-@].|[\t\r])"


def write_csv(table: pa.Table, sink: IO[bytes] | pa.NativeFile, header: bool = True) -> None:
    """Write a table as UTF-8 CSV. Text that would be read as a formula gets a leading apostrophe.

    Lists become their items with spaces between. To add rows to an open file, call again with `header=False`.
    """
    names = _defused(pa.array(table.column_names, pa.string())).to_pylist()
    flat = pa.Table.from_arrays([_cells(column) for column in table.columns], names)
    pyarrow.csv.write_csv(flat, sink, pyarrow.csv.WriteOptions(include_header=header))


def _cells(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if pa.types.is_list(column.type) or pa.types.is_large_list(column.type):
        column = pc.binary_join(column.cast(pa.list_(pa.string())), " ")
    is_text = pa.types.is_string(column.type) or pa.types.is_large_string(column.type)
    return _defused(column) if is_text else column


def _defused(text: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    return pc.replace_substring_regex(text, _FORMULA_START, r"'\1", max_replacements=1)
