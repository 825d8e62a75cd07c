"""Running a model in the plant: the soft sensor, its gates, and PI compensation."""
