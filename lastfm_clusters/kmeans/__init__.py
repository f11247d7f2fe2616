"""K-Means for sparse and dense tables, independent of the music domain and of I/O.

api                 `fit` and `choose_k`
lloyd               Lloyd's algorithm: initialize, assign, update, stop. Read this first.
distance_functions  `euclidean_distance`, and the adapter that lets `lloyd` call any such function
validation          Input data to a validated `FeatureTable`
points              `Points`: squared Euclidean distances and centroids
preprocessing       `FeatureTable` to `Points`, by a named distance and weighting
dataset             `Dataset`: a table that is preprocessed once and clustered for any k
search/             The default algorithm: `search` applies `moves` to a `problem`, to lower its `objective`
metrics             Silhouette, elbow and whether clusters are clear
projection          2-D principal components, for plots
dense, sparse       The two matrix storages; `arrays` has their shared NumPy helpers
"""
