# The Python face of gradients and training. Arguments arrive checked: see learning/.

from libc.math cimport INFINITY
from libc.string cimport memcpy

from fuzzycore.common.buffers cimport doubles, reserve
from fuzzycore.common.lanes cimport ROW_WIDTH
from fuzzycore.inference.firing cimport fire
from fuzzycore.inference.system cimport Scratch, System, reserve_row_scratch, system_of
from fuzzycore.training.gradients cimport Chain, differentiate, gradient_size, reserve_chain
from fuzzycore.training.row_updates cimport Learner, learn_row


def jacobian(
    engine, const double[:, ::1] X, double[:, ::1] predictions, double[:, :, ::1] gradients
):
    """Fill `predictions`, [row][output], and `gradients`, [output][row][parameter]."""
    cdef System* system = system_of(engine)
    cdef list owner = []
    cdef Scratch work
    cdef Chain chain
    cdef Py_ssize_t r, output
    reserve_row_scratch(&work, system, owner)
    reserve_chain(&chain, &system.antecedents, owner)
    with nogil:
        for r in range(X.shape[0]):
            memcpy(work.x, &X[r, 0], X.shape[1] * sizeof(double))
            fire(ROW_WIDTH, system, system.weight, -INFINITY, &work)
            for output in range(system.outputs):
                predictions[r, output] = differentiate(
                    system, output, &work, &chain, &gradients[output, r, 0]
                )


def learn_rows(
    engine, const double[:, ::1] X, const double[:, ::1] Y, const double[::1] weights,
    const Py_ssize_t[::1] order, const double[::1] rates, const double[::1] floors,
    double[:, :, ::1] factors,
):
    """One step for each row in `order`, changing `engine` and `factors` (None for BP-BP)."""
    cdef System* system = system_of(engine)
    cdef Py_ssize_t size = gradient_size(system), j, r
    cdef Py_ssize_t unknowns = 0 if factors is None else factors.shape[2]
    cdef list owner = []
    cdef Learner learner = Learner(
        parameters=doubles(engine.parameters), rates=&rates[0], floors=&floors[0],
        gradients=reserve(owner, system.outputs * (size + 1)), step=reserve(owner, size),
        unknowns=unknowns, factors=NULL, row=reserve(owner, unknowns),
    )
    if unknowns:
        learner.factors = &factors[0, 0, 0]
    cdef Scratch work
    cdef Chain chain
    reserve_row_scratch(&work, system, owner)
    reserve_chain(&chain, &system.antecedents, owner)
    with nogil:
        for j in range(order.shape[0]):
            r = order[j]
            memcpy(work.x, &X[r, 0], X.shape[1] * sizeof(double))
            learn_row(system, &learner, &Y[r, 0], weights[r], &work, &chain)
