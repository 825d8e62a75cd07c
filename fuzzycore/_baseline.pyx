include "entry_points.pxi"
