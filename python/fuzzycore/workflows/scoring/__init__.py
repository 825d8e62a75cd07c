"""Scoring tables of any size, a chunk at a time, on one machine or on a Dask cluster."""
