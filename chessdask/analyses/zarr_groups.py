"""Writing a Zarr group from tasks, and making it ready for xarray."""

import warnings
from functools import lru_cache
from typing import Any


@lru_cache(maxsize=16)
def writable_array(url: str, name: str) -> Any:
    """Opened once by each worker. An open array is never sent to one, since it would carry the sender's credentials."""
    import zarr

    return zarr.open_array(url, path=name, mode="r+", zarr_format=3)


def consolidate(url: str) -> None:
    """List a group's arrays in its own metadata once all are created. xarray warns about a group without that list."""
    import zarr

    with warnings.catch_warnings():
        # zarr warns in turn that format 3 does not specify the list yet; readers that do not know it may skip it.
        warnings.filterwarnings("ignore", "Consolidated metadata")
        zarr.consolidate_metadata(url)
