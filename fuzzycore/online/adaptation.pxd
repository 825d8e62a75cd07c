# The soft sensor's correction of a model, from measurements that arrive late.
#
# 1. Kalman filters follow the model's error at several rates. Their weights are a fast bias, a
#    level, the biases of recent products, shifts of the consequents, and slopes on the inputs.
# 2. Regressions combine the filters, the last measurements and the inputs' recent moves. They
#    learn from what was known at the time of each estimate, so they fit themselves to the delay.
# 3. The answer averages all these, the model and the last measurement, by their recent errors.

from libc.math cimport INFINITY, exp, fabs, pow, sqrt
from libc.string cimport memcpy, memset

from fuzzycore.common.lanes cimport dot, larger, smaller
from fuzzycore.online.guards cimport blend, clip
from fuzzycore.online.kalman cimport (
    Filter, correct, forget, project, shrink_weight, variance_of, wander,
)


cdef enum:  # as in online/design.py
    FILTERS = 3
    REGRESSIONS = 5
    MODEL_FREE = 2  # the first regression that starts from the last measurement
    SEATS = 6  # products whose biases are in the filters; the others wait in a table
    MOST_SLOPES = 16
    REMEMBERED = 4
    TRENDS = 9

    FAST = 0  # a filter's weights
    LEVEL = 1
    FIRST_SEAT = 2
    BASIS = FIRST_SEAT + SEATS

    MODEL = 0  # the experts
    LAST = 1
    FIRST_FILTER = 2
    FIRST_REGRESSION = FIRST_FILTER + FILTERS
    EXPERTS = FIRST_REGRESSION + REGRESSIONS

    OWN_FEATURES = FILTERS + REMEMBERED + 6  # those that do not come from an input


cdef struct Tuning:  # as in online/design.py
    double persistence, rate, loss_rate, long_rate, lead, sharpness, growth, huber
    double mean_rate[2]
    double locality[REGRESSIONS]


cdef struct Bar:  # followed by its basis and its features
    double row, step
    double time   # in seconds; 0 if unknown
    double model  # the unadapted estimate
    double expert[EXPERTS]
    double known  # measurements learned by then
    double ahead  # steps since the last measured bar; 0 if there was none


cdef struct Measured:
    double row, step, time, model, value
    double slope_input[MOST_SLOPES]


cdef struct Tally:
    double count, scored
    double stepped             # `count` after the last step
    double pace, paced         # the usual seconds a step, and how often that was seen
    double mean[2]             # of the measurements, at two rates
    double delay               # the usual steps from the last measurement to an estimate
    double product, campaign   # of the last measurement, and how many in a row it has had
    double seated[SEATS]       # a product's number plus 1, or 0
    double last_used[SEATS]
    double noise[FILTERS]      # the mean square of each filter's standardised surprises
    double loss[EXPERTS]       # mean square errors: recent, and over a longer time
    double long_loss[EXPERTS]
    Measured past[REMEMBERED]  # the latest first


cdef struct Adapter:
    const Tuning* tuning
    Py_ssize_t shares, slopes  # the two parts of a basis
    double unit                # the model's error before any is measured
    double known_error         # its square if it comes from calibration, or else 0
    double stop_time           # seconds; 0 for ten times the pace
    Tally* tally
    Filter filter[FILTERS]
    Filter regression[REGRESSIONS]
    double* products           # [product][filter][mean, variance]
    double* row                # scratch, as is the next
    double* gain               # [filter][size]
    double surprise[FILTERS]
    double variance[FILTERS]


cdef inline double* basis_of(const Bar* bar) noexcept nogil:
    return <double*>(bar + 1)


cdef inline double* features_of(const Adapter* a, const Bar* bar) noexcept nogil:
    return basis_of(bar) + a.shares + a.slopes


cdef inline Py_ssize_t seat_of(const Adapter* a, Py_ssize_t product) noexcept nogil:
    cdef Py_ssize_t seat
    for seat in range(SEATS if product >= 0 else 0):
        if a.tally.seated[seat] == product + 1:
            return seat
    return -1


cdef inline double product_bias(const Adapter* a, Py_ssize_t product, Py_ssize_t k) noexcept nogil:
    cdef Py_ssize_t seat = seat_of(a, product)
    if seat >= 0:
        return a.filter[k].mean[FIRST_SEAT + seat]
    return a.products[2 * (product * FILTERS + k)] if product >= 0 else 0.0


cdef inline void vacate(const Adapter* a, Py_ssize_t seat) noexcept nogil:
    cdef Py_ssize_t k, product = <Py_ssize_t>a.tally.seated[seat] - 1
    cdef double* stored
    for k in range(FILTERS if product >= 0 else 0):
        stored = a.products + 2 * (product * FILTERS + k)
        stored[0] = a.filter[k].mean[FIRST_SEAT + seat]
        stored[1] = variance_of(a.filter + k, FIRST_SEAT + seat)[0]
        shrink_weight(a.filter + k, FIRST_SEAT + seat, 0.0)
    a.tally.seated[seat] = a.tally.last_used[seat] = 0


cdef inline void clear_product(const Adapter* a, Py_ssize_t product) noexcept nogil:
    if seat_of(a, product) >= 0:
        vacate(a, seat_of(a, product))
    memset(a.products + 2 * FILTERS * product, 0, 2 * FILTERS * sizeof(double))


cdef inline Py_ssize_t take_seat(const Adapter* a, Py_ssize_t product) noexcept nogil:
    """Bring a product into the filters, in place of the one unused for longest."""
    cdef Py_ssize_t seat = seat_of(a, product), k
    cdef const double* stored
    if product < 0:
        return -1
    if seat < 0:
        seat = 0
        for k in range(SEATS):
            if a.tally.last_used[k] < a.tally.last_used[seat]:
                seat = k
        vacate(a, seat)
        a.tally.seated[seat] = product + 1
        for k in range(FILTERS):
            stored = a.products + 2 * (product * FILTERS + k)
            a.filter[k].mean[FIRST_SEAT + seat] = stored[0]
            variance_of(a.filter + k, FIRST_SEAT + seat)[0] = (
                stored[1] if stored[1] > 0 else a.filter[k].ceiling[FIRST_SEAT + seat]
            )
    a.tally.last_used[seat] = a.tally.count + 1
    return seat


cdef inline double left_after_stop(const Adapter* a, const Bar* bar) noexcept nogil:
    """The share of the fast bias that outlasts the idle time since the last measured bar."""
    cdef const Tally* t = a.tally
    cdef double idle = bar.time - t.past[0].time - (bar.step - t.past[0].step + 3) * t.pace
    if not (t.pace > 0 and idle > 0 and bar.time != 0 and t.past[0].time != 0):
        return 1.0
    return exp(-idle / (a.stop_time if a.stop_time > 0 else 10 * t.pace))


cdef inline double freshness(const Adapter* a, const Bar* bar) noexcept nogil:
    """1 while measurements come as usual, falling to 0 over a stop or when they cease."""
    cdef double usual = larger(a.tally.delay, 1.0)
    cdef double overdue = bar.step - a.tally.past[0].step - 3 * usual - 5
    return left_after_stop(a, bar) * (exp(-overdue / (20 * usual)) if overdue > 0 else 1.0)


cdef inline double settled(
    const Adapter* a, const Bar* bar, Py_ssize_t product, Py_ssize_t k
) noexcept nogil:
    """A filter's estimate without its fast bias."""
    cdef const double* mean = a.filter[k].mean
    cdef double shift = dot(a.shares + a.slopes, mean + BASIS, basis_of(bar))
    return bar.model + (mean[LEVEL] + product_bias(a, product, k) + shift)


cdef inline void gather_features(const Adapter* a, Bar* bar, const double* trends) noexcept nogil:
    cdef const Measured* past = a.tally.past
    cdef const double* inputs = basis_of(bar) + a.shares
    cdef double* feature = features_of(a, bar)
    cdef double slow = bar.expert[FIRST_FILTER], slope
    cdef Py_ssize_t j, q, known = <Py_ssize_t>smaller(a.tally.count, REMEMBERED)
    memset(feature, 0, a.regression[REGRESSIONS - 1].size * sizeof(double))
    if not known:
        return
    for j in range(FILTERS + 2):
        if j != FIRST_FILTER:
            feature[j - (j > FIRST_FILTER)] = bar.expert[j] - slow
    feature[FILTERS + 1] = bar.model - past[0].model
    feature[FILTERS + 2] = past[0].model - past[1].model if known > 1 else 0.0
    for j in range(1, known):
        feature[FILTERS + 2 + j] = past[j - 1].value - past[j].value
    # These two are 0 while measurements come evenly, and stretch the last change when they do not.
    slope = feature[FILTERS + 3] / larger(past[0].step - past[1].step, 1.0)
    feature[OWN_FEATURES - 2] = slope * (clip(bar.ahead / larger(a.tally.delay, 1.0), 0, 3) - 1)
    feature[OWN_FEATURES - 1] = slope - feature[FILTERS + 3]
    for j in range(2):
        feature[OWN_FEATURES - 4 + j] = a.tally.mean[j] - past[0].value
    feature += OWN_FEATURES
    for q in range(a.slopes):
        feature[q] = a.unit * (inputs[q] - past[0].slope_input[q])
    for j in range((TRENDS - 1) * a.slopes):
        feature[a.slopes + j] = a.unit * (trends[j] - trends[j + a.slopes])


cdef inline double regress(const Adapter* a, const Bar* bar, Py_ssize_t k) noexcept nogil:
    """A regression starts out as the slowest filter or as the last measurement."""
    cdef double start = bar.expert[LAST if k >= MODEL_FREE else FIRST_FILTER]
    return start + dot(a.regression[k].size, a.regression[k].mean, features_of(a, bar))


cdef inline double cautious_loss(const Adapter* a, const Bar* bar, Py_ssize_t k) noexcept nogil:
    """A short record may be luck. So at first an expert pays for straying from the fastest filter,
    and one that rests on the model pays for the model's known error."""
    cdef const Tally* t = a.tally
    cdef double loss = t.loss[k] + a.tuning.lead * t.long_loss[k], youth = 1 / (t.scored * t.scored)
    cdef double strayed = bar.expert[k] - bar.expert[FIRST_REGRESSION - 1]
    loss += smaller(youth * strayed * strayed, 30 * loss)
    if k != LAST and k < FIRST_REGRESSION + MODEL_FREE:
        loss += youth * a.tuning.lead * a.known_error
    return loss + 1e-300


cdef inline double propose(
    const Adapter* a, Bar* bar, Py_ssize_t product, const double* trends
) noexcept nogil:
    """The adapted estimate. Fills in the bar's experts and features."""
    cdef const Tally* t = a.tally
    cdef double loss[EXPERTS]
    cdef double anchor = 0.0, least, weight, total = 0.0, mass = 0.0, own
    cdef Py_ssize_t k
    bar.known = t.count
    bar.ahead = larger(bar.step - t.past[0].step, 1.0) if t.count else 0.0
    bar.expert[MODEL], bar.expert[LAST] = bar.model, t.past[0].value if t.count else bar.model
    for k in range(FILTERS):
        own = settled(a, bar, product, k)
        anchor = own if k == 0 else anchor
        bar.expert[FIRST_FILTER + k] = own + a.filter[k].mean[FAST]
    gather_features(a, bar, trends)
    for k in range(REGRESSIONS):
        bar.expert[FIRST_REGRESSION + k] = regress(a, bar, k)
    if not t.count:
        return anchor
    if not t.scored:  # a move of the model that is within its own error is partly noise
        own = bar.expert[LAST] - bar.expert[FIRST_FILTER + 1]
        weight = 0.7 * a.known_error / (a.known_error + own * own / 4) if a.known_error else 0.0
        return anchor + freshness(a, bar) * (bar.expert[FIRST_FILTER + 1] + weight * own - anchor)
    for k in range(EXPERTS):
        loss[k] = cautious_loss(a, bar, k)
        least = loss[k] if k == 0 else smaller(least, loss[k])
    for k in range(EXPERTS):
        weight = pow(least / loss[k], smaller(1 + t.scored / 2, a.tuning.sharpness))
        total += weight * (bar.expert[k] - anchor)
        mass += weight
    return anchor + freshness(a, bar) * total / mass


cdef inline Py_ssize_t expect(
    Adapter* a, const Bar* bar, Py_ssize_t seat, double measured
) noexcept nogil:
    """Move the filters on to a measured bar and find their surprises. Returns the surest filter."""
    cdef Py_ssize_t k, best = 0, size = a.filter[0].size
    cdef double late = a.tally.past[0].step - bar.step, left = left_after_stop(a, bar), lost
    cdef const Filter* f
    memset(a.row, 0, BASIS * sizeof(double))
    memcpy(a.row + BASIS, basis_of(bar), (size - BASIS) * sizeof(double))
    a.row[FAST] = a.row[LEVEL] = 1.0
    if seat >= 0:
        a.row[FIRST_SEAT + seat] = 1.0
    for k in range(FILTERS):
        f = a.filter + k
        if late <= 0:
            lost = (1 - left) * f.mean[FAST]  # it may yet prove to have lasted
            shrink_weight(f, FAST, left * a.tuning.persistence)
            variance_of(f, FAST)[0] += smaller(lost * lost / noise_of(a, k), 1e6)
            wander(f)
        a.surprise[k] = measured - bar.model - dot(size, f.mean, a.row)
        a.variance[k] = 1 + larger(late, 0.0) * f.drift[FAST] + project(f, a.row, a.gain + k * size)
        if a.tally.noise[k] * a.variance[k] < a.tally.noise[best] * a.variance[best]:
            best = k
    return best


cdef inline double noise_of(const Adapter* a, Py_ssize_t k) noexcept nogil:
    """The variance of a measurement, as filter `k` sees it; the filters work in this unit."""
    cdef double floor = a.unit * (0.01 if a.tally.count >= 8 else 1.0)
    return larger(a.tally.noise[k], floor * floor / (1 + a.filter[k].drift[FAST]))


cdef inline double deviations(const Adapter* a, Py_ssize_t k) noexcept nogil:
    return a.surprise[k] / sqrt(a.variance[k] * noise_of(a, k))


cdef inline void update_filters(
    Adapter* a, Py_ssize_t product, Py_ssize_t seat, bint step
) noexcept nogil:
    """After `expect`. A step goes to the product if it came with it, and else to the biases."""
    cdef Py_ssize_t k, size = a.filter[0].size
    cdef double jump, size_of
    cdef const Filter* f
    a.tally.campaign = a.tally.campaign + 1 if a.tally.product == product + 1 else 0
    a.tally.product = product + 1
    if step:  # the unadapted model will miss it, though its record cannot show that yet
        a.tally.loss[<int>MODEL] += 0.1 * a.surprise[0] * a.surprise[0]
        a.tally.stepped = a.tally.count + 1
    for k in range(FILTERS):
        f, size_of = a.filter + k, fabs(deviations(a, k))
        jump = smaller(a.surprise[k] * a.surprise[k] / noise_of(a, k), 1e6)
        if step:
            if seat >= 0 and a.tally.campaign < 3:
                variance_of(f, FIRST_SEAT + seat)[0] += jump
            else:
                variance_of(f, FAST)[0] += 0.75 * jump
                variance_of(f, LEVEL)[0] += 0.25 * jump
            a.variance[k] = 1 + project(f, a.row, a.gain + k * size)
        blend(
            a.tally.noise + k,
            smaller(a.surprise[k] * a.surprise[k] / a.variance[k], 25 * noise_of(a, k)),
            a.tally.count + 1, a.tuning.rate,
        )
        if not step:
            a.variance[k] += larger(size_of / a.tuning.huber - 1, 0.0)
        correct(f, a.gain + k * size, a.surprise[k], a.variance[k])


cdef inline double score_weight(const Adapter* a, const Bar* bar, double measured) noexcept nogil:
    """Below 1 for an upset, which must not drown what is known of the experts."""
    cdef const Tally* t = a.tally
    cdef double square, least = INFINITY, usual = INFINITY, mean = 0.0
    cdef Py_ssize_t k
    for k in range(EXPERTS):
        square = (bar.expert[k] - measured) * (bar.expert[k] - measured)
        least, usual = smaller(least, square), smaller(usual, t.loss[k] + t.long_loss[k])
        mean += square / REGRESSIONS if k >= FIRST_REGRESSION else 0.0
    if t.scored < 10 or not mean > 4 * usual > 0:
        return 1.0
    if bar.known < t.stepped and least > 8 * usual:  # estimated before a step that none foresaw
        return smaller(8 * usual / least, sqrt(4 * usual / mean))
    return sqrt(4 * usual / mean)


cdef inline void score_experts(Adapter* a, const Bar* bar, double measured) noexcept nogil:
    """Learn from how the bar's own estimates fared."""
    cdef Tally* t = a.tally
    cdef const double* features = features_of(a, bar)
    cdef const Filter* f
    cdef double error, noise, variance, weight = score_weight(a, bar, measured)
    cdef Py_ssize_t k
    t.scored += 1
    blend(&t.delay, smaller(bar.ahead, 3 * t.delay) if t.delay else bar.ahead, t.scored, 0.05)
    for k in range(EXPERTS):
        error = bar.expert[k] - measured
        blend(t.loss + k, weight * error * error, t.scored, a.tuning.loss_rate)
        blend(t.long_loss + k, weight * error * error, t.scored, a.tuning.long_rate)
    for k in range(REGRESSIONS):
        f = a.regression + k
        error = measured - regress(a, bar, k)
        noise = a.tuning.locality[k] * t.loss[FIRST_REGRESSION + k]
        noise += (1 - a.tuning.locality[k]) * t.long_loss[FIRST_REGRESSION + k]
        noise = larger(noise, 1e-8 * a.unit * a.unit)
        noise *= larger(fabs(error) / sqrt(noise) / a.tuning.huber, 1.0)
        forget(f, a.tuning.growth, a.gain)
        variance = project(f, features, a.gain)
        correct(f, a.gain, error, variance + larger(noise, 1e-8 * variance))


cdef inline void remember(Adapter* a, const Bar* bar, double measured) noexcept nogil:
    """Keep the latest measurements in the order of their bars, whatever order they came in."""
    cdef Tally* t = a.tally
    cdef Py_ssize_t at = REMEMBERED
    cdef double steps = bar.step - t.past[0].step, pace
    if steps > 0 and bar.time > t.past[0].time and bar.time != 0 and t.past[0].time != 0:
        pace = (bar.time - t.past[0].time) / steps
        t.paced += 1
        blend(&t.pace, smaller(pace, 3 * t.pace) if t.pace > 0 else pace, t.paced, 0.05)
    while at > 0 and t.past[at - 1].row <= bar.row:
        at -= 1
        if at + 1 < REMEMBERED:
            t.past[at + 1] = t.past[at]
    if at < REMEMBERED:
        t.past[at].row, t.past[at].step, t.past[at].time = bar.row, bar.step, bar.time
        t.past[at].model, t.past[at].value = bar.model, measured
        memcpy(t.past[at].slope_input, basis_of(bar) + a.shares, a.slopes * sizeof(double))
    t.count += 1
    for at in range(2):
        blend(t.mean + at, measured, t.count, a.tuning.mean_rate[at])
