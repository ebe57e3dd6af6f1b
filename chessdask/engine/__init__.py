"""Running tasks on Dask: schedulers, progress, scratch space and regrouping."""
