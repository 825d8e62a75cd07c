"""scikit-learn's interface over the solvers, and the named systems."""
