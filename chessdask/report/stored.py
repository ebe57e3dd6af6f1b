"""Tables and arrays that stay in storage, because they grow with the number of games."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from chessdask.errors import ChessdaskError
from chessdask.locations import Location

# A lazy frame can outlive its Result, as in `cd.tree(games).tables["lines"].compute()`, and so can any frame derived
# from it. Scratch folders that a user has opened therefore last until the process ends.
_OPENED: dict[int, object] = {}


@dataclass
class Stored:
    """A folder of files. `owner` is the Scratch that holds it, kept alive here.

    If the files are costly and not always wanted, `write` makes them when they are first opened or saved.
    """

    url: str
    owner: object = None
    write: Callable[[], None] | None = None

    def written(self) -> Location:
        if self.write:
            self.write()
            self.write = None
        return Location.of(self.url)

    def open(self) -> Any:
        _OPENED[id(self.owner)] = self.owner
        return self._read(self.written().url)

    def _read(self, url: str) -> Any:
        raise NotImplementedError


class LargeTable(Stored):
    """A folder of one or more Parquet files with one schema. Users get it as a Dask DataFrame."""

    def _read(self, url: str) -> Any:
        import dask.dataframe

        return dask.dataframe.read_parquet(url)


class Arrays(Stored):
    """A Zarr group. Users get it as a read-only `zarr.Group`."""

    def _read(self, url: str) -> Any:
        import zarr

        return zarr.open_group(url, mode="r")


class Tables(Mapping[str, Any]):
    """A result's tables by name: pandas frames, and Dask frames for those that grow with the games."""

    def __init__(self, tables: Mapping[str, pd.DataFrame | LargeTable]) -> None:
        self.unopened: dict[str, pd.DataFrame | LargeTable] = dict(getattr(tables, "unopened", tables))
        for name, table in self.unopened.items():
            if not isinstance(table, pd.DataFrame | LargeTable):
                raise ChessdaskError(
                    f"The table {name!r} is not a pandas frame. Compute it, or keep it with `tables | {{...}}`."
                )

    def __getitem__(self, name: str) -> Any:
        if name not in self:
            raise KeyError(f"No table {name!r}; there are {', '.join(self) or 'none'}.")
        table = self.unopened[name]
        return table.open() if isinstance(table, LargeTable) else table

    def __or__(self, others: Mapping[str, pd.DataFrame]) -> "Tables":
        """These tables and others, for a Result of one's own. Large ones stay in storage."""
        return Tables(self.unopened | Tables(others).unopened)

    def __contains__(self, name: object) -> bool:
        return name in self.unopened

    def __iter__(self) -> Iterator[str]:
        return iter(self.unopened)

    def __len__(self) -> int:
        return len(self.unopened)

    def __repr__(self) -> str:
        return f"Tables({', '.join(self)})"
