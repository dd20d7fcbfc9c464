"""Fitting, predicting and scoring on Dask. Nothing here is imported until Dask is used.

`partitions` runs the library over a collection, after a `survey` of its classes and levels. On a
`cluster`, each worker is a `member` of a team, with `links` to the others. `lazy` predicts.
"""
