# The Python face of fuzzy c-means.
