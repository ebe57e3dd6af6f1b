"""Making a Zarr group ready for xarray."""

import warnings


def consolidate(url: str) -> None:
    """List a group's arrays in its own metadata once all are created. xarray warns about a group without that list."""
    import zarr

    with warnings.catch_warnings():
        # zarr warns in turn that format 3 does not specify the list yet; readers that do not know it may skip it.
        warnings.filterwarnings("ignore", "Consolidated metadata")
        zarr.consolidate_metadata(url)
