# The Python face of fuzzy c-means. Arguments arrive checked: see learning/clustering.py.

cimport fuzzycore.training.cmeans as cmeans
from fuzzycore.common.buffers cimport Matrix, load_rows, matrix_of, reserve, reserve_zeros
from fuzzycore.common.lanes cimport BLOCK, BLOCK_WIDTH


def cmeans_pass(
    const double[:, :] X, const double[::1] weights, const double[:, ::1] centres, double exponent,
    double[:, ::1] sums, double[:, ::1] memberships,
):
    """Fill `memberships`; or, if that is None, add to `sums` and return the objective."""
    cdef double[BLOCK] nearest, largest, weight
    cdef Py_ssize_t clusters = centres.shape[0], inputs = centres.shape[1], start = 0, count, r, k
    cdef list owner = []
    cdef double* x = reserve(owner, (inputs + 1 + clusters) * BLOCK)
    cdef double* cells = x + (inputs + 1) * BLOCK
    cdef double objective = 0.0
    cdef bint summing = memberships is None
    cdef Matrix rows = matrix_of(X)
    cdef Py_ssize_t size = summing * clusters * (inputs + 1) * cmeans.PARTS
    cdef double* parts = <double*>reserve_zeros(owner, size * sizeof(double))
    with nogil:
        for r in range(BLOCK):
            x[inputs * BLOCK + r] = 1.0
        while start < X.shape[0]:
            count = min(X.shape[0] - start, BLOCK)
            load_rows(BLOCK_WIDTH, &rows, inputs, start, count, x)
            cmeans.find_distances(clusters, inputs, &centres[0, 0], x, cells, nearest)
            cmeans.find_memberships(clusters, exponent, nearest, cells, largest)
            if summing:
                for r in range(BLOCK):
                    weight[r] = weights[start + r] if r < count else 0.0
                objective += cmeans.accumulate(
                    clusters, inputs, exponent, x, weight, nearest, largest, cells, parts
                )
            else:
                for r in range(count):
                    for k in range(clusters):
                        memberships[start + r, k] = cells[k * BLOCK + r]
            start += BLOCK
        for k in range(size):
            (&sums[0, 0])[k // cmeans.PARTS] += parts[k]
    return objective
