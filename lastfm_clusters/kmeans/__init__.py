"""K-Means for sparse and dense tables, independent of the music domain and of I/O.

api                 `fit` and `choose_k`
lloyd               Lloyd's algorithm: initialize, assign, update, stop. Read this first.
distance_functions  `euclidean_distance`, and the adapter that lets `lloyd` call any such function
validation          Input data to a validated `FeatureTable`
points              `Points`: squared Euclidean distances and centroids
transforms          The named distances and weightings, as transformations of the rows
preprocessing       `FeatureTable` to `Points`
problem_builder     `Points` to the search's `Problem`
dataset             `Dataset`: a table that is preprocessed once and clustered for any k
objective           The SSE, and the gain of moving a point; `wide` extends it to very many features
search              The default algorithm, which applies `moves` (refine, add, reseed) and `merging`
metrics             Silhouette, elbow and the suggested k
projection          2-D principal components, for plots
dense, sparse       The two matrix storages; `arrays` has their shared NumPy helpers
"""
