"""The analyses: each plans its Dask tasks, words its findings and draws its figures."""
