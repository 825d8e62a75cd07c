# One row's step of BP-BP and OLS-BP.

from libc.math cimport INFINITY, fabs, sqrt
from libc.string cimport memcpy, memset

from fuzzycore.common.lanes cimport ROW_WIDTH, Source, Target, dot, larger
from fuzzycore.inference.consequents cimport consequent_centres
from fuzzycore.inference.firing cimport fire
from fuzzycore.inference.gaussian cimport derive_constants
from fuzzycore.inference.system cimport Scratch, System
from fuzzycore.training.givens cimport Factor, absorb, substitute
from fuzzycore.training.gradients cimport (
    Chain, choose_sides, consequent_size, differentiate, gradient_size,
)


cdef struct Learner:
    double* parameters    # what the System points into: the sets', then each output's
    const double* rates   # laid out as a gradient; 0 holds a parameter still
    const double* floors  # likewise: the least value of each
    double* gradients     # [output][gradient_size + 1], the error last
    double* step          # [gradient_size]
    Py_ssize_t unknowns   # of each output's least-squares problem; 0 for BP-BP
    double* factors       # [output][unknowns + 1][unknowns], the right-hand side last
    double* row           # [unknowns]


cdef inline void move(
    Py_ssize_t count, double length, Source step, Source floors, Target parameters
) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(count):
        parameters[j] = larger(parameters[j] + length * step[j], floors[j])


cdef inline void descend(
    const System* system, const Learner* learner, Py_ssize_t output, double weight
) noexcept nogil:
    """A gradient step on the squared error, shortened so that it cannot overshoot the row."""
    cdef Py_ssize_t size = gradient_size(system), own = consequent_size(system), j
    cdef Py_ssize_t shared = size - own
    cdef const double* gradient = learner.gradients + output * (size + 1)
    for j in range(size):
        learner.step[j] = learner.rates[j] * gradient[j]
    cdef double reach = weight * dot(size, learner.step, gradient)
    if not reach < 1e300:
        return
    cdef double length = weight * gradient[size] / (1 + reach)
    move(shared, length, learner.step, learner.floors, learner.parameters)
    move(
        own, length, learner.step + shared, learner.floors + shared,
        learner.parameters + shared + output * own,
    )


cdef inline Factor factor_of(
    const System* system, const Learner* learner, Py_ssize_t output, Py_ssize_t end
) noexcept nogil:
    """The unknowns are the left end points, the right end points (unless type-1), then the slopes.

    Without slopes the two problems are separate. With them they are one, as both end points of a
    rule share its slopes.
    """
    cdef Py_ssize_t n = learner.unknowns, rules = system.antecedents.rules
    cdef double* triangle = learner.factors + output * (n + 1) * n
    if system.consequents.slope != NULL:
        return Factor(n, n, triangle, triangle + n * n)
    return Factor(rules, n, triangle + end * rules * (n + 1), triangle + n * n + end * rules)


cdef inline void refit_consequents(
    const System* system, const Learner* learner, Py_ssize_t output, double y, double weight,
    Scratch* work, Chain* chain,
) noexcept nogil:
    """Fit each end point of the widest level to `y`, with the firings chosen for it."""
    cdef Py_ssize_t rules = system.antecedents.rules, inputs = system.antecedents.inputs
    cdef Py_ssize_t ends = 2 if system.antecedents.interval else 1, end, i, q
    cdef Py_ssize_t slopes = learner.unknowns - ends * rules
    cdef double mass, root = sqrt(weight)
    cdef double* equation = learner.row
    cdef double* own = <double*>system.consequents[output].constant
    cdef Factor factor
    consequent_centres(ROW_WIDTH, system.consequents + output, rules, inputs, work.x, work.centre)
    for end in range(ends):
        choose_sides(system, system.consequents + output, 1.0, end, work, chain.side, &mass)
        memset(equation, 0, ends * rules * sizeof(double))
        for i in range(rules):
            equation[end * rules + i] = root * work.level_upper[i] / mass
        for q in range(slopes // rules):
            for i in range(rules):
                equation[(ends + q) * rules + i] = equation[end * rules + i] * work.x[q]
        factor = factor_of(system, learner, output, end)
        absorb(&factor, equation if slopes else equation + end * rules, root * y, 1.0)
    for end in range(1 if slopes else ends):
        factor = factor_of(system, learner, output, end)
        substitute(&factor, equation + end * rules)
    for i in range(rules):
        own[i] = (equation[i] + equation[(ends - 1) * rules + i]) / 2
        own[rules + i] = fabs(equation[(ends - 1) * rules + i] - equation[i]) / 2  # if they cross
    memcpy(own + 2 * rules, equation + ends * rules, slopes * sizeof(double))


cdef inline void learn_row(
    System* system, const Learner* learner, const double* y, double weight, Scratch* work,
    Chain* chain,
) noexcept nogil:
    """Learn from the row in `work.x` and its targets `y`."""
    cdef Py_ssize_t size = gradient_size(system), output
    cdef double* gradient
    fire(ROW_WIDTH, system, system.weight, -INFINITY, work)
    if work.least_neg_log[0] == INFINITY:
        return
    for output in range(system.outputs):
        gradient = learner.gradients + output * (size + 1)
        gradient[size] = y[output] - differentiate(system, output, work, chain, gradient)
    for output in range(system.outputs):
        if learner.unknowns:
            refit_consequents(system, learner, output, y[output], weight, work, chain)
        descend(system, learner, output, weight)
    if system.all_gaussian:
        derive_constants(&system.antecedents)
