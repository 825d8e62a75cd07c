"""Running a model in the plant: the soft sensor, its guards, and PI compensation."""
