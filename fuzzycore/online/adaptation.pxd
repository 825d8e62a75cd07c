# The soft sensor's correction of a model, from measurements that arrive late.
#
# Each filter is a regression of the model's error whose residuals are correlated in time. Kriging
# carries the last residuals to the sample at hand, whatever their spacing and delay. A Kalman
# filter learns the weights from what kriging could not foresee, which is generalised least squares.
# The answer averages the filters by their recent errors.

from libc.math cimport INFINITY, exp, fabs, log, sqrt
from libc.string cimport memset

from fuzzycore.common.enums cimport (
    FILTERS, GROUP_SLOTS, MOST_SHARES, MOST_SLOPES, REMEMBERED, WINDOWS,
)
from fuzzycore.common.lanes cimport all_finite, dot, larger, smaller
from fuzzycore.online.kalman cimport (
    Filter, add_multiple, add_process_noise, correct, project, shrink_weight, variance_of,
)
from fuzzycore.online.kriging cimport Cholesky, Covariance, correlation, factorise, solve
from fuzzycore.online.running cimport update_mean


cdef enum:
    FAST = 0  # a filter's weights
    LEVEL = 1
    FIRST_SLOT = 2
    GAIN = FIRST_SLOT + GROUP_SLOTS  # on the model's own estimate
    BASIS = GAIN + 1                 # the rules' shares of the firing, then the readings' means
    MOST_BASIS = MOST_SHARES + WINDOWS * MOST_SLOPES

    MODEL = FILTERS  # what errors are kept of, after the filters
    LAST = FILTERS + 1
    EXPERTS = FILTERS + 2

    PARTS = 5  # of a correction, as in formats/journal.py


cdef struct Tuning:  # see online/thresholds.py
    double scaled_limit
    double persistence, huber, noise_rate, noise_cap, noise_floor, noise_count
    double step_group_run, step_fast_share, largest_jump
    double loss_rate, long_rate, sharpness, long_sharpness, sharpness_count, prior_count
    double upset_count, upset_ratio
    double timing_rate, timing_cap, idle_steps, stop_periods


cdef struct Sample:  # what is kept of an estimate until its measurement arrives
    double row, step
    double time   # in seconds; 0 if unknown
    double model  # the unadapted estimate
    double expert[EXPERTS]
    double known  # measurements learned by then
    double ahead  # steps since the last measured sample; 0 if there was none
    double value, low, high, flags, physical  # what the sensor answered
    double scale, widening                    # its expected error, and that over the usual one
    double base, offset, last                 # for the fallback


cdef struct Measured:
    double row, step, time, model, value
    double group  # its number plus 1, or 0
    double basis[MOST_BASIS]


cdef struct GroupBias:  # of a group that has no slot
    double mean[FILTERS]
    double variance[FILTERS]


cdef struct Statistics:
    double count, scored
    double remembered               # measurements that kriging uses
    double period, periods          # the usual seconds a step, and how often that was seen
    double delay                    # the usual steps from the last measurement to an estimate
    double overlap                  # the usual measurements from an estimate to its own
    double group, group_run         # of the last measurement, and how many in a row it has had
    double slot_group[GROUP_SLOTS]  # a group's number plus 1, or 0
    double last_used[GROUP_SLOTS]
    double noise[FILTERS]           # the variance of each filter's residuals
    double loss[EXPERTS]            # mean square errors: recent, and over a longer time
    double long_loss[EXPERTS]


cdef struct Prepared:  # what follows from a filter's state, and serves until that moves
    Cholesky factor
    double pull[REMEMBERED]  # the last residuals over their covariance
    double share             # of the answer
    double usual_variance    # of kriging from the last residual, at the usual delay
    double* weight           # [size]: the start and what has been learned


cdef struct Adapter:
    Tuning tuning
    Py_ssize_t shares, size
    double origin, scale       # of the model's estimates
    double unit                # the model's error before any is measured
    double stop_time           # seconds; 0 for `stop_periods`
    Statistics* stats
    Measured* past             # [REMEMBERED], the latest first
    GroupBias* groups
    Filter filter[FILTERS]     # their means are added to `start`
    const double* start        # [filter][size]
    const Covariance* covariance
    const double* first_loss   # [filter]: what its square error is taken to be until it is known
    bint is_prepared
    Prepared prepared[FILTERS]
    double* rows               # [1 + REMEMBERED][size]: of the sample at hand, and of `past`
    double* whitened           # [filter][size]; scratch, as are the rest
    double* gain               # [filter][size]
    double innovation[FILTERS]
    double unforeseen[FILTERS]  # the variance that kriging leaves, as a share of the noise
    double variance[FILTERS]    # and with the doubt about the weights


cdef inline Py_ssize_t slot_of(const Adapter* a, Py_ssize_t group) noexcept nogil:
    cdef Py_ssize_t slot
    for slot in range(GROUP_SLOTS if group >= 0 else 0):
        if a.stats.slot_group[slot] == group + 1:
            return slot
    return -1


cdef inline double group_bias(const Adapter* a, Py_ssize_t group, Py_ssize_t k) noexcept nogil:
    cdef Py_ssize_t slot = slot_of(a, group)
    if slot >= 0:
        return a.filter[k].mean[FIRST_SLOT + slot]
    return a.groups[group].mean[k] if group >= 0 else 0.0


cdef inline void free_slot(const Adapter* a, Py_ssize_t slot) noexcept nogil:
    cdef Py_ssize_t k, group = <Py_ssize_t>a.stats.slot_group[slot] - 1
    for k in range(FILTERS if group >= 0 else 0):
        a.groups[group].mean[k] = a.filter[k].mean[FIRST_SLOT + slot]
        a.groups[group].variance[k] = variance_of(a.filter + k, FIRST_SLOT + slot)[0]
        shrink_weight(a.filter + k, FIRST_SLOT + slot, 0.0)
    a.stats.slot_group[slot] = a.stats.last_used[slot] = 0


cdef inline void clear_group(Adapter* a, Py_ssize_t group) noexcept nogil:
    a.is_prepared = False
    if slot_of(a, group) >= 0:
        free_slot(a, slot_of(a, group))
    memset(a.groups + group, 0, sizeof(GroupBias))


cdef inline Py_ssize_t take_slot(const Adapter* a, Py_ssize_t group) noexcept nogil:
    """Bring a group into the filters, in place of the one unused for longest."""
    cdef Py_ssize_t slot = slot_of(a, group), k
    cdef double variance
    if group < 0:
        return -1
    if slot < 0:
        slot = 0
        for k in range(GROUP_SLOTS):
            if a.stats.last_used[k] < a.stats.last_used[slot]:
                slot = k
        free_slot(a, slot)
        a.stats.slot_group[slot] = group + 1
        for k in range(FILTERS):
            variance = a.groups[group].variance[k]
            a.filter[k].mean[FIRST_SLOT + slot] = a.groups[group].mean[k]
            variance_of(a.filter + k, FIRST_SLOT + slot)[0] = (
                variance if variance > 0 else a.filter[k].prior[FIRST_SLOT + slot]
            )
    a.stats.last_used[slot] = a.stats.count + 1
    return slot


cdef inline double left_after_stop(const Adapter* a, const Sample* sample) noexcept nogil:
    """The share of the fast bias that outlasts the idle time since the last measured sample."""
    cdef double period = a.stats.period, steps = sample.step - a.past[0].step + a.tuning.idle_steps
    cdef double idle = sample.time - a.past[0].time - steps * period
    if not (period > 0 and idle > 0 and sample.time != 0 and a.past[0].time != 0):
        return 1.0
    return exp(-idle / (a.stop_time if a.stop_time > 0 else a.tuning.stop_periods * period))


cdef inline void fill_row(
    const Adapter* a, double model, Py_ssize_t slot, double* row
) noexcept nogil:
    """All but the basis."""
    memset(row, 0, BASIS * sizeof(double))
    row[FAST] = row[LEVEL] = 1.0
    if slot >= 0:
        row[FIRST_SLOT + slot] = 1.0
    row[GAIN] = (model - a.origin) / a.scale


cdef inline void prepare(Adapter* a) noexcept nogil:
    cdef Py_ssize_t i, j, k, known = <Py_ssize_t>a.stats.remembered, size = a.size
    cdef double step[REMEMBERED]
    cdef double* row
    cdef Prepared* p
    for j in range(known):
        row, step[j] = a.rows + (1 + j) * size, a.past[j].step
        fill_row(a, a.past[j].model, slot_of(a, <Py_ssize_t>a.past[j].group - 1), row)
        for i in range(size - BASIS):
            row[BASIS + i] = a.past[j].basis[i]
    for k in range(FILTERS):
        p = a.prepared + k
        for i in range(size):
            p.weight[i] = a.start[k * size + i] + a.filter[k].mean[i]
        factorise(a.covariance + k, known, step, &p.factor)
        for j in range(known):
            p.pull[j] = a.past[j].value - a.past[j].model
            p.pull[j] -= dot(size, p.weight, a.rows + (1 + j) * size)
        solve(&p.factor, p.pull)
        p.usual_variance = 1 - correlation(a.covariance + k, larger(a.stats.delay, 1.0)) ** 2
    share_out(a)
    a.is_prepared = True


cdef inline void share_out(Adapter* a) noexcept nogil:
    """By a power of each filter's errors. A short record may be luck, so it counts for less."""
    cdef const Statistics* s = a.stats
    cdef const Tuning* t = &a.tuning
    cdef double known = s.scored / (s.scored + t.prior_count), least = INFINITY, total = 0.0
    cdef double power = t.long_sharpness * s.scored / (s.scored + t.sharpness_count)
    cdef double loss[FILTERS]
    cdef Py_ssize_t k
    for k in range(FILTERS):
        loss[k] = known * t.sharpness * log(s.loss[k] + 1e-300)
        loss[k] += power * log(s.long_loss[k] + 1e-300) + (1 - known) * log(a.first_loss[k])
        least = smaller(least, loss[k])
    for k in range(FILTERS):
        a.prepared[k].share = exp(least - loss[k])
        total += a.prepared[k].share
    for k in range(FILTERS):
        a.prepared[k].share /= total


cdef inline double kriged(const Adapter* a, Py_ssize_t k, double step) noexcept nogil:
    cdef double total = 0.0
    cdef Py_ssize_t j
    for j in range(a.prepared[k].factor.size):
        total += a.prepared[k].pull[j] * correlation(a.covariance + k, step - a.past[j].step)
    return total


cdef inline double propose(Adapter* a, Sample* sample, Py_ssize_t group) noexcept nogil:
    """The adapted estimate, once the first of `rows` has the basis. Fills in the sample."""
    cdef const Prepared* p
    cdef double value = 0.0, variance = 0.0, settled = sample.model, own
    cdef Py_ssize_t k
    sample.known, sample.widening, sample.base = a.stats.count, 1.0, sample.model
    sample.ahead = larger(sample.step - a.past[0].step, 1.0) if a.stats.count else 0.0
    for k in range(EXPERTS):
        sample.expert[k] = sample.model
    if not a.stats.count:
        return sample.model
    if not a.is_prepared:
        prepare(a)
    fill_row(a, sample.model, -1, a.rows)
    for k in range(FILTERS):
        p = a.prepared + k
        own = sample.model + (dot(a.size, p.weight, a.rows) + group_bias(a, group, k))
        if k == 0:
            settled, sample.base = own - p.weight[FAST], own + kriged(a, 0, a.past[0].step + 1)
        sample.expert[k] = own + kriged(a, k, sample.step)
        value += p.share * (sample.expert[k] - settled)
        own = correlation(a.covariance + k, sample.ahead)
        variance += p.share * (1 - own * own) / p.usual_variance
    sample.expert[LAST] = a.past[0].value
    sample.widening = sqrt(variance) if a.stats.scored else 1.0
    return settled + left_after_stop(a, sample) * value


cdef inline void split_correction(
    const Adapter* a, const Sample* sample, Py_ssize_t group, bint is_filtered, double* parts
) noexcept nogil:
    """After `propose`: the bias, the group's, the regression, kriging, and whatever else."""
    cdef const Prepared* p
    cdef double bias, own, recent
    cdef Py_ssize_t k
    memset(parts, 0, PARTS * sizeof(double))
    for k in range(FILTERS if is_filtered and a.stats.count else 0):
        p = a.prepared + k
        bias, own = p.weight[FAST] + p.weight[LEVEL], group_bias(a, group, k)
        recent = kriged(a, k, sample.step)
        parts[0] += p.share * bias
        parts[1] += p.share * own
        parts[2] += p.share * (sample.expert[k] - sample.model - bias - own - recent)
        parts[3] += p.share * recent
    parts[4] = sample.value - sample.model - (parts[0] + parts[1] + parts[2] + parts[3])
    parts[4] = parts[4] if fabs(parts[4]) > 1e-12 * fabs(sample.value) else 0.0


cdef inline Py_ssize_t expect(
    Adapter* a, const Sample* sample, Py_ssize_t slot, double measured
) noexcept nogil:
    """Move the filters on to a measured sample and find their innovations. Returns the surest."""
    cdef Py_ssize_t k, best = 0
    cdef double left = left_after_stop(a, sample), lost
    cdef const Filter* f
    for k in range(FILTERS if sample.step >= a.past[0].step else 0):
        f = a.filter + k
        lost = (1 - left) * f.mean[FAST]  # it may yet prove to have lasted
        shrink_weight(f, FAST, left * a.tuning.persistence)
        variance_of(f, FAST)[0] += smaller(lost * lost / a.stats.noise[k], a.tuning.largest_jump)
        add_process_noise(f)
    if left < 0.5:
        a.stats.remembered = 0
    fill_row(a, sample.model, slot, a.rows)
    whiten(a, sample, measured)
    for k in range(FILTERS):
        if a.stats.noise[k] * a.variance[k] < a.stats.noise[best] * a.variance[best]:
            best = k
    return best


cdef inline void whiten(Adapter* a, const Sample* sample, double measured) noexcept nogil:
    """Take off the sample's row and error what kriging foresees of them."""
    cdef Py_ssize_t i, j, k, size = a.size
    cdef double weight[REMEMBERED]
    cdef double* row
    prepare(a)
    a.is_prepared = False
    for k in range(FILTERS):
        row, a.innovation[k] = a.whitened + k * size, measured - sample.model
        for j in range(a.prepared[k].factor.size):
            weight[j] = correlation(a.covariance + k, sample.step - a.past[j].step)
        a.unforeseen[k] = larger(1 - solve(&a.prepared[k].factor, weight), 1e-9)
        for i in range(size):
            row[i] = a.rows[i]
        for j in range(a.prepared[k].factor.size):
            add_multiple(size, -weight[j], a.rows + (1 + j) * size, row)
            a.innovation[k] -= weight[j] * (a.past[j].value - a.past[j].model)
        a.innovation[k] -= dot(size, a.prepared[k].weight, row)
        a.variance[k] = a.unforeseen[k] + project(a.filter + k, row, a.gain + k * size)


cdef inline double innovation_variance(const Adapter* a, Py_ssize_t k) noexcept nogil:
    cdef bint known = a.stats.count >= a.tuning.noise_count
    cdef double floor = a.unit * (a.tuning.noise_floor if known else 1.0)
    return larger(a.stats.noise[k] * a.variance[k], floor * floor)


cdef inline double z_score(const Adapter* a, Py_ssize_t k) noexcept nogil:
    return a.innovation[k] / sqrt(innovation_variance(a, k))


cdef inline void allow_step(
    Adapter* a, const Sample* sample, Py_ssize_t group, Py_ssize_t slot, double measured
) noexcept nogil:
    """After `expect`: start kriging afresh, and free the group's bias if the step came with the
    group, or else the fast bias and the level."""
    cdef bint is_new = a.stats.group != group + 1 or a.stats.group_run < a.tuning.step_group_run
    cdef double jump
    cdef Py_ssize_t k
    for k in range(FILTERS):
        jump = smaller(a.innovation[k] ** 2 / a.stats.noise[k], a.tuning.largest_jump)
        if slot >= 0 and is_new:
            variance_of(a.filter + k, FIRST_SLOT + slot)[0] += jump
        else:
            variance_of(a.filter + k, FAST)[0] += a.tuning.step_fast_share * jump
            variance_of(a.filter + k, LEVEL)[0] += (1 - a.tuning.step_fast_share) * jump
    a.stats.remembered = 0
    whiten(a, sample, measured)


cdef inline void update_filters(Adapter* a) noexcept nogil:
    """After `expect`. A large innovation counts for less, as in Huber's loss."""
    cdef const Tuning* t = &a.tuning
    cdef Py_ssize_t k
    cdef double square, z
    for k in range(FILTERS):
        z = fabs(z_score(a, k))
        square = smaller(a.innovation[k] ** 2, t.noise_cap * innovation_variance(a, k))
        square = larger(square / a.variance[k], 1e-12 * a.unit * a.unit)
        update_mean(a.stats.noise + k, square, a.stats.count + 1 + t.prior_count, t.noise_rate)
        a.variance[k] += a.unforeseen[k] * larger(z / t.huber - 1, 0.0)
        correct(a.filter + k, a.gain + k * a.size, a.innovation[k], a.variance[k])


cdef inline bint is_sound(const Adapter* a) noexcept nogil:
    """Whether the last update was finite. A covariance that overflows takes its mean along."""
    cdef Py_ssize_t k
    for k in range(FILTERS):
        if not all_finite(a.size, a.filter[k].mean):
            return False
    return all_finite(sizeof(Statistics) // sizeof(double), <const double*>a.stats)


cdef inline void update_timing(
    const Adapter* a, double* usual, double value, double count
) noexcept nogil:
    """The usual delay or period, which one long gap must not move far."""
    value = smaller(value, a.tuning.timing_cap * usual[0]) if usual[0] > 0 else value
    update_mean(usual, value, count, a.tuning.timing_rate)


cdef inline void score_experts(Adapter* a, const Sample* sample, double measured) noexcept nogil:
    """Learn from how the sample's own estimates fared. An upset must not drown their records."""
    cdef Statistics* s = a.stats
    cdef double square[EXPERTS]
    cdef double mean = 0.0, upset = INFINITY, weight
    cdef Py_ssize_t k
    for k in range(EXPERTS):
        square[k] = (sample.expert[k] - measured) ** 2
    for k in range(FILTERS):
        mean += a.prepared[k].share * square[k]
        upset = smaller(upset, a.tuning.upset_ratio * (s.loss[k] + s.long_loss[k]))
    weight = sqrt(upset / mean) if s.scored >= a.tuning.upset_count and mean > upset > 0 else 1.0
    s.scored += 1
    update_timing(a, &s.delay, sample.ahead, s.scored)
    update_mean(&s.overlap, s.count - sample.known, s.scored, a.tuning.timing_rate)
    for k in range(EXPERTS):
        update_mean(s.loss + k, weight * square[k], s.scored, a.tuning.loss_rate)
        update_mean(s.long_loss + k, weight * square[k], s.scored, a.tuning.long_rate)


cdef inline void remember(
    Adapter* a, const Sample* sample, Py_ssize_t group, double measured
) noexcept nogil:
    """Keep the latest measurements in the order of their samples, whatever order they came in."""
    cdef Statistics* s = a.stats
    cdef Py_ssize_t i, at = <Py_ssize_t>s.remembered
    cdef double steps = sample.step - a.past[0].step
    if steps > 0 and sample.time > a.past[0].time and sample.time != 0 and a.past[0].time != 0:
        s.periods += 1
        update_timing(a, &s.period, (sample.time - a.past[0].time) / steps, s.periods)
    while at > 0 and a.past[at - 1].row <= sample.row:
        at -= 1
        if at + 1 < REMEMBERED:
            a.past[at + 1] = a.past[at]
    if at < REMEMBERED:
        a.past[at].row, a.past[at].step, a.past[at].time = sample.row, sample.step, sample.time
        a.past[at].model, a.past[at].value, a.past[at].group = sample.model, measured, group + 1
        for i in range(a.size - BASIS):
            a.past[at].basis[i] = a.rows[BASIS + i]
    s.count, s.remembered = s.count + 1, smaller(s.remembered + 1, REMEMBERED)
    s.group, s.group_run = group + 1, s.group_run + 1 if s.group == group + 1 else 0
