# The soft sensor's correction of a model, from measurements that arrive late.
#
# 1. Kalman filters follow the model's error at several rates. Their weights are a fast bias, a
#    level, the biases of recent groups, shifts of the consequents, and slopes on the inputs.
# 2. Regressions combine the filters, the last measurements and the inputs' recent moves. They
#    learn from what was known at the time of each estimate, so they fit themselves to the delay.
# 3. The answer averages all these, the model and the last measurement, by their recent errors.

from libc.math cimport INFINITY, exp, fabs, pow, sqrt
from libc.string cimport memcpy, memset

from fuzzycore.common.enums cimport (
    FILTERS, GROUP_SLOTS, MOST_SLOPES, REGRESSIONS, REMEMBERED, TRENDS,
)
from fuzzycore.common.lanes cimport clip, dot, larger, smaller
from fuzzycore.online.kalman cimport (
    Filter, add_process_noise, correct, forget, project, shrink_weight, variance_of,
)
from fuzzycore.online.running cimport update_mean


cdef enum:
    FAST = 0  # a filter's weights
    LEVEL = 1
    FIRST_SLOT = 2
    BASIS = FIRST_SLOT + GROUP_SLOTS

    MODEL = 0  # the experts
    LAST = 1
    FIRST_FILTER = 2
    FIRST_REGRESSION = FIRST_FILTER + FILTERS
    EXPERTS = FIRST_REGRESSION + REGRESSIONS

    MODEL_FREE = 2  # the first regression that starts from the last measurement
    OWN_FEATURES = FILTERS + REMEMBERED + 6  # those that do not come from an input


cdef struct Tuning:  # see online/thresholds.py
    double scaled_edge, scaled_limit
    double persistence, huber, noise_rate, noise_cap, noise_floor, noise_count
    double step_loss, step_group_run, step_fast_share, largest_jump
    double growth, variance_floor, slow_mean_rate, fast_mean_rate, most_ahead
    double loss_rate, long_rate, long_weight, sharpness, sharpness_rate, stray_cap
    double first_weight, first_reach, upset_count, upset_ratio, step_ratio
    double timing_rate, timing_cap, idle_steps, stop_periods
    double overdue_delays, overdue_steps, fade_delays


cdef struct Sample:  # the start of one; online/state.py adds the arrays
    double row, step
    double time   # in seconds; 0 if unknown
    double model  # the unadapted estimate
    double expert[EXPERTS]
    double known  # measurements learned by then
    double ahead  # steps since the last measured sample; 0 if there was none
    double value, low, high, flags, physical  # what the sensor answered
    double base, offset, last                 # for the fallback


cdef struct Measured:
    double row, step, time, model, value
    double slope_input[MOST_SLOPES]


cdef struct GroupBias:  # of a group that has no slot
    double mean[FILTERS]
    double variance[FILTERS]


cdef struct Statistics:
    double count, scored
    double stepped                  # `count` after the last step
    double period, periods          # the usual seconds a step, and how often that was seen
    double slow_mean, fast_mean     # of the measurements
    double delay                    # the usual steps from the last measurement to an estimate
    double group, group_run         # of the last measurement, and how many in a row it has had
    double slot_group[GROUP_SLOTS]  # a group's number plus 1, or 0
    double last_used[GROUP_SLOTS]
    double noise[FILTERS]           # the mean square of each filter's standardised innovations
    double loss[EXPERTS]            # mean square errors: recent, and over a longer time
    double long_loss[EXPERTS]


cdef struct Adapter:
    Tuning tuning
    Py_ssize_t shares, slopes         # the two parts of a basis
    Py_ssize_t basis_at, features_at  # where a sample's arrays start, in doubles
    double unit                       # the model's error before any is measured
    double known_error                # its square if it comes from calibration, or else 0
    double stop_time                  # seconds; 0 for `stop_periods`
    Statistics* stats
    Measured* past                    # [REMEMBERED], the latest first
    GroupBias* groups
    Filter filter[FILTERS]
    Filter regression[REGRESSIONS]
    double locality[REGRESSIONS]
    double* row                       # scratch, as are the rest
    double* gain                      # [filter][size]
    double innovation[FILTERS]
    double variance[FILTERS]


cdef inline double* basis_of(const Adapter* a, const Sample* sample) noexcept nogil:
    """The rules' shares of the firing, then the scaled inputs."""
    return <double*>sample + a.basis_at


cdef inline double* features_of(const Adapter* a, const Sample* sample) noexcept nogil:
    return <double*>sample + a.features_at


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


cdef inline void clear_group(const Adapter* a, Py_ssize_t group) noexcept nogil:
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


cdef inline double freshness(const Adapter* a, const Sample* sample) noexcept nogil:
    """1 while measurements come as usual, falling to 0 over a stop or when they cease."""
    cdef const Tuning* t = &a.tuning
    cdef double usual = larger(a.stats.delay, 1.0)
    cdef double overdue = sample.step - a.past[0].step - t.overdue_delays * usual - t.overdue_steps
    cdef double left = exp(-overdue / (t.fade_delays * usual)) if overdue > 0 else 1.0
    return left_after_stop(a, sample) * left


cdef inline double slow_estimate(
    const Adapter* a, const Sample* sample, Py_ssize_t group, Py_ssize_t k
) noexcept nogil:
    """A filter's estimate without its fast bias."""
    cdef const double* mean = a.filter[k].mean
    cdef double shift = dot(a.shares + a.slopes, mean + BASIS, basis_of(a, sample))
    return sample.model + (mean[LEVEL] + group_bias(a, group, k) + shift)


cdef inline void gather_features(
    const Adapter* a, Sample* sample, const double* trends
) noexcept nogil:
    cdef const Measured* past = a.past
    cdef const double* inputs = basis_of(a, sample) + a.shares
    cdef double* feature = features_of(a, sample)
    cdef double slow = sample.expert[FIRST_FILTER], slope, ahead
    cdef Py_ssize_t j, q, known = <Py_ssize_t>smaller(a.stats.count, REMEMBERED)
    memset(feature, 0, a.regression[REGRESSIONS - 1].size * sizeof(double))
    if not known:
        return
    for j in range(FILTERS + 2):
        if j != FIRST_FILTER:
            feature[j - (j > FIRST_FILTER)] = sample.expert[j] - slow
    feature[FILTERS + 1] = sample.model - past[0].model
    feature[FILTERS + 2] = past[0].model - past[1].model if known > 1 else 0.0
    for j in range(1, known):
        feature[FILTERS + 2 + j] = past[j - 1].value - past[j].value
    # These two are 0 while measurements come evenly, and stretch the last change when they do not.
    slope = feature[FILTERS + 3] / larger(past[0].step - past[1].step, 1.0)
    ahead = clip(sample.ahead / larger(a.stats.delay, 1.0), 0, a.tuning.most_ahead)
    feature[OWN_FEATURES - 2] = slope * (ahead - 1)
    feature[OWN_FEATURES - 1] = slope - feature[FILTERS + 3]
    feature[OWN_FEATURES - 4] = a.stats.slow_mean - past[0].value
    feature[OWN_FEATURES - 3] = a.stats.fast_mean - past[0].value
    feature += OWN_FEATURES
    for q in range(a.slopes):
        feature[q] = a.unit * (inputs[q] - past[0].slope_input[q])
    for j in range((TRENDS - 1) * a.slopes):
        feature[a.slopes + j] = a.unit * (trends[j] - trends[j + a.slopes])


cdef inline double regress(const Adapter* a, const Sample* sample, Py_ssize_t k) noexcept nogil:
    """A regression starts out as the slowest filter or as the last measurement."""
    cdef double start = sample.expert[LAST if k >= MODEL_FREE else FIRST_FILTER]
    return start + dot(a.regression[k].size, a.regression[k].mean, features_of(a, sample))


cdef inline double cautious_loss(
    const Adapter* a, const Sample* sample, Py_ssize_t k
) noexcept nogil:
    """A short record may be luck. So at first an expert pays for straying from the fastest filter,
    and one that rests on the model pays for the model's known error."""
    cdef const Statistics* t = a.stats
    cdef double loss = t.loss[k] + a.tuning.long_weight * t.long_loss[k]
    cdef double newness = 1 / (t.scored * t.scored)
    cdef double strayed = sample.expert[k] - sample.expert[FIRST_REGRESSION - 1]
    loss += smaller(newness * strayed * strayed, a.tuning.stray_cap * loss)
    if k != LAST and k < FIRST_REGRESSION + MODEL_FREE:
        loss += newness * a.tuning.long_weight * a.known_error
    return loss + 1e-300


cdef inline double propose(
    const Adapter* a, Sample* sample, Py_ssize_t group, const double* trends
) noexcept nogil:
    """The adapted estimate. Fills in the sample's experts and features."""
    cdef const Statistics* t = a.stats
    cdef double loss[EXPERTS]
    cdef double slow = 0.0, least, weight, total = 0.0, mass = 0.0, own
    cdef Py_ssize_t k
    sample.known = t.count
    sample.ahead = larger(sample.step - a.past[0].step, 1.0) if t.count else 0.0
    sample.expert[MODEL] = sample.model
    sample.expert[LAST] = a.past[0].value if t.count else sample.model
    for k in range(FILTERS):
        own = slow_estimate(a, sample, group, k)
        slow = own if k == 0 else slow
        sample.expert[FIRST_FILTER + k] = own + a.filter[k].mean[FAST]
    gather_features(a, sample, trends)
    for k in range(REGRESSIONS):
        sample.expert[FIRST_REGRESSION + k] = regress(a, sample, k)
    if not t.count:
        return slow
    if not t.scored:  # a move of the model that is within its own error is partly noise
        own = sample.expert[LAST] - sample.expert[FIRST_FILTER + 1]
        mass = a.known_error + own * own / a.tuning.first_reach
        weight = a.tuning.first_weight * a.known_error / mass if a.known_error else 0.0
        return slow + freshness(a, sample) * (sample.expert[FIRST_FILTER + 1] + weight * own - slow)
    for k in range(EXPERTS):
        loss[k] = cautious_loss(a, sample, k)
        least = loss[k] if k == 0 else smaller(least, loss[k])
    cdef double sharpness = smaller(1 + t.scored * a.tuning.sharpness_rate, a.tuning.sharpness)
    for k in range(EXPERTS):
        weight = pow(least / loss[k], sharpness)
        total += weight * (sample.expert[k] - slow)
        mass += weight
    return slow + freshness(a, sample) * total / mass


cdef inline Py_ssize_t expect(
    Adapter* a, const Sample* sample, Py_ssize_t slot, double measured
) noexcept nogil:
    """Move the filters on to a measured sample and find their innovations. Returns the surest."""
    cdef Py_ssize_t k, best = 0, size = a.filter[0].size
    cdef double late = a.past[0].step - sample.step, left = left_after_stop(a, sample), lost
    cdef const Filter* f
    memset(a.row, 0, BASIS * sizeof(double))
    memcpy(a.row + BASIS, basis_of(a, sample), (size - BASIS) * sizeof(double))
    a.row[FAST] = a.row[LEVEL] = 1.0
    if slot >= 0:
        a.row[FIRST_SLOT + slot] = 1.0
    for k in range(FILTERS):
        f = a.filter + k
        if late <= 0:
            lost = (1 - left) * f.mean[FAST]  # it may yet prove to have lasted
            shrink_weight(f, FAST, left * a.tuning.persistence)
            variance_of(f, FAST)[0] += smaller(lost * lost / noise_of(a, k), a.tuning.largest_jump)
            add_process_noise(f)
        a.innovation[k] = measured - sample.model - dot(size, f.mean, a.row)
        a.variance[k] = 1 + larger(late, 0.0) * f.process_noise[FAST]
        a.variance[k] += project(f, a.row, a.gain + k * size)
        if a.stats.noise[k] * a.variance[k] < a.stats.noise[best] * a.variance[best]:
            best = k
    return best


cdef inline double noise_of(const Adapter* a, Py_ssize_t k) noexcept nogil:
    """The variance of a measurement, as filter `k` sees it; the filters work in this unit."""
    cdef bint known = a.stats.count >= a.tuning.noise_count
    cdef double floor = a.unit * (a.tuning.noise_floor if known else 1.0)
    return larger(a.stats.noise[k], floor * floor / (1 + a.filter[k].process_noise[FAST]))


cdef inline double z_score(const Adapter* a, Py_ssize_t k) noexcept nogil:
    return a.innovation[k] / sqrt(a.variance[k] * noise_of(a, k))


cdef inline void update_filters(
    Adapter* a, Py_ssize_t group, Py_ssize_t slot, bint step
) noexcept nogil:
    """After `expect`. A step goes to the group if it came with it, and else to the biases."""
    cdef Py_ssize_t k, size = a.filter[0].size
    cdef double square, jump, z
    cdef const Filter* f
    a.stats.group_run = a.stats.group_run + 1 if a.stats.group == group + 1 else 0
    a.stats.group = group + 1
    if step:  # the unadapted model will miss it, though its record cannot show that yet
        a.stats.loss[<int>MODEL] += a.tuning.step_loss * a.innovation[0] * a.innovation[0]
        a.stats.stepped = a.stats.count + 1
    for k in range(FILTERS):
        f, z, square = a.filter + k, fabs(z_score(a, k)), a.innovation[k] * a.innovation[k]
        jump = smaller(square / noise_of(a, k), a.tuning.largest_jump)
        if step:
            if slot >= 0 and a.stats.group_run < a.tuning.step_group_run:
                variance_of(f, FIRST_SLOT + slot)[0] += jump
            else:
                variance_of(f, FAST)[0] += a.tuning.step_fast_share * jump
                variance_of(f, LEVEL)[0] += (1 - a.tuning.step_fast_share) * jump
            a.variance[k] = 1 + project(f, a.row, a.gain + k * size)
        square = smaller(square / a.variance[k], a.tuning.noise_cap * noise_of(a, k))
        update_mean(a.stats.noise + k, square, a.stats.count + 1, a.tuning.noise_rate)
        if not step:
            a.variance[k] += larger(z / a.tuning.huber - 1, 0.0)
        correct(f, a.gain + k * size, a.innovation[k], a.variance[k])


cdef inline double score_weight(
    const Adapter* a, const Sample* sample, double measured
) noexcept nogil:
    """Below 1 for an upset, which must not drown what is known of the experts."""
    cdef const Statistics* t = a.stats
    cdef double square, least = INFINITY, usual = INFINITY, mean = 0.0
    cdef Py_ssize_t k
    for k in range(EXPERTS):
        square = (sample.expert[k] - measured) * (sample.expert[k] - measured)
        least, usual = smaller(least, square), smaller(usual, t.loss[k] + t.long_loss[k])
        mean += square / REGRESSIONS if k >= FIRST_REGRESSION else 0.0
    cdef double upset = a.tuning.upset_ratio * usual, step = a.tuning.step_ratio * usual
    if t.scored < a.tuning.upset_count or not mean > upset > 0:
        return 1.0
    if sample.known < t.stepped and least > step:  # estimated before a step that none foresaw
        return smaller(step / least, sqrt(upset / mean))
    return sqrt(upset / mean)


cdef inline void update_timing(
    const Adapter* a, double* usual, double value, double count
) noexcept nogil:
    """The usual delay or period, which one long gap must not move far."""
    value = smaller(value, a.tuning.timing_cap * usual[0]) if usual[0] > 0 else value
    update_mean(usual, value, count, a.tuning.timing_rate)


cdef inline void score_experts(Adapter* a, const Sample* sample, double measured) noexcept nogil:
    """Learn from how the sample's own estimates fared."""
    cdef Statistics* t = a.stats
    cdef const double* features = features_of(a, sample)
    cdef const Filter* f
    cdef double error, noise, variance, weight = score_weight(a, sample, measured)
    cdef Py_ssize_t k
    t.scored += 1
    update_timing(a, &t.delay, sample.ahead, t.scored)
    for k in range(EXPERTS):
        error = sample.expert[k] - measured
        update_mean(t.loss + k, weight * error * error, t.scored, a.tuning.loss_rate)
        update_mean(t.long_loss + k, weight * error * error, t.scored, a.tuning.long_rate)
    for k in range(REGRESSIONS):
        f = a.regression + k
        error = measured - regress(a, sample, k)
        noise = a.locality[k] * t.loss[FIRST_REGRESSION + k]
        noise += (1 - a.locality[k]) * t.long_loss[FIRST_REGRESSION + k]
        noise = larger(noise, a.tuning.variance_floor * a.unit * a.unit)
        noise *= larger(fabs(error) / sqrt(noise) / a.tuning.huber, 1.0)
        forget(f, a.tuning.growth, a.gain)
        variance = project(f, features, a.gain)
        correct(f, a.gain, error, variance + larger(noise, a.tuning.variance_floor * variance))


cdef inline void remember(Adapter* a, const Sample* sample, double measured) noexcept nogil:
    """Keep the latest measurements in the order of their samples, whatever order they came in."""
    cdef Statistics* t = a.stats
    cdef Py_ssize_t at = REMEMBERED
    cdef double steps = sample.step - a.past[0].step
    if steps > 0 and sample.time > a.past[0].time and sample.time != 0 and a.past[0].time != 0:
        t.periods += 1
        update_timing(a, &t.period, (sample.time - a.past[0].time) / steps, t.periods)
    while at > 0 and a.past[at - 1].row <= sample.row:
        at -= 1
        if at + 1 < REMEMBERED:
            a.past[at + 1] = a.past[at]
    if at < REMEMBERED:
        a.past[at].row, a.past[at].step, a.past[at].time = sample.row, sample.step, sample.time
        a.past[at].model, a.past[at].value = sample.model, measured
        memcpy(a.past[at].slope_input, basis_of(a, sample) + a.shares, a.slopes * sizeof(double))
    t.count += 1
    update_mean(&t.slow_mean, measured, t.count, a.tuning.slow_mean_rate)
    update_mean(&t.fast_mean, measured, t.count, a.tuning.fast_mean_rate)
