# Everything that Python calls. Each CPU variant is this file, compiled with its own flags.

import numpy as np

cimport fuzzycore.common.buffers as buffers

buffers.know_numpy(np.ndarray, np.dtype(np.float64))

include "common/enums.pxd"
include "common/structs.pxi"
include "common/validity.pxi"
include "inference/curves.pxi"
include "inference/engine.pxi"
include "inference/filters.pxi"
include "inference/novelty.pxi"
include "reduction/karnik_mendel.pxi"
include "training/cmeans.pxi"
include "training/covariance.pxi"
include "training/descent.pxi"
include "training/givens.pxi"
include "training/row_updates.pxi"
include "online/sensor.pxi"
