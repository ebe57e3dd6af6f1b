from itertools import product

import pyarrow as pa
import pyarrow.parquet as pq

from chessdask.locations import Location
from chessdask.store.parts import PartWriter, _constant_columns, conform, read_part


def test_constant_columns_are_skipped_and_read_as_they_are_stored(tmp_path):
    groups = (["GM", "GM"], ["IM", "IM"], ["GM", "IM"], ["GM", None], [None, None])
    for number, (first, second) in enumerate(product(groups, repeat=2)):
        with PartWriter(Location.of(tmp_path), str(number)) as writer:
            for titles in (first, second):
                writer.write(conform(pa.table({"white_title": pa.array(titles, pa.string())})))
            (part,) = writer.finish()
        file = tmp_path / part.path
        assert read_part(Location.of(file)).to_pylist() == pq.ParquetFile(file).read().to_pylist()
        assert bool(_constant_columns(pq.read_metadata(file), ["white_title"])) == (len({*first, *second}) == 1)
