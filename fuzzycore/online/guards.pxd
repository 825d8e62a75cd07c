# Which measurements to believe, how wide an interval must be, and what to say while inputs are bad.
#
# Structs of doubles alone are stored in checkpoints as they are, so their fields keep their order.

from libc.math cimport exp, fabs, pow, sqrt

from fuzzycore.common.lanes cimport larger, smaller


cdef enum Verdict:  # as in online/outcomes.py
    LEARNED, STEP, WILD, STUCK, NOT_FINITE, BAD_INPUTS, FROZEN


cdef enum:
    GATE = 7     # deviations beyond which a measurement is wild
    LASTING = 3  # measured bars in a row with bad inputs, from which the stopgap is used


cdef struct Run:  # of equal readings
    double value, length
    double usual, ended  # the mean length of earlier runs, and their number


cdef struct Suspicion:
    double earlier[2]    # the last two surprises, in deviations, the latest first
    double held          # wild measurements in a row
    double echo          # the size of recent surprises that were believed
    double doubt         # sudden jumps that came straight back, less those that lasted
    double origin, jump  # of the last measurement, if it was sudden
    double count, last, mean, variance, roughness  # of believed measurements and their changes


cdef struct Band:
    double count
    double scale    # the recent mean absolute error
    double stretch  # the logarithm of the half-width over `scale`


cdef struct Stopgap:
    # While an input stays bad, the estimate follows the measurements here, so that what the
    # filters know is intact when the input returns.
    double count, last
    double offset                # of the measurements from the estimates on stand-in readings
    double own_loss, last_loss   # mean square errors: with that offset, and of `last`


cdef inline double clip(double value, double low, double high) noexcept nogil:
    return low if value < low else high if value > high else value


cdef inline void blend(double* mean, double value, double count, double rate) noexcept nogil:
    """A plain mean of the first values, which turns into a moving one. This is the `count`th."""
    mean[0] += larger(1 / count, rate) * (value - mean[0])


cdef inline void extend_run(Run* run, double value) noexcept nogil:
    if run.length and value == run.value:
        run.length += 1
        return
    if run.length:
        run.ended += 1
        blend(&run.usual, run.length, run.ended, 0.05)
    run.value, run.length = value, 1


cdef inline bint is_stuck(const Run* run, double patience) noexcept nogil:
    """Set points and coarse gauges repeat themselves, so a run is judged by the earlier ones."""
    return run.length >= patience * larger(run.usual, 1.0)


cdef inline bint is_smooth(const Suspicion* s) noexcept nogil:
    return s.count >= 10 and s.roughness < 0.5 * s.variance


cdef inline bint may_be_upset(const Suspicion* s, double jump) noexcept nogil:
    """A smooth signal has real upsets far above its usual change, so its jumps are measured by
    its whole spread: generously if earlier jumps lasted, and not at all if they came back."""
    cdef double reach = (8.0 if s.doubt else 2.5) * sqrt(s.variance)
    return is_smooth(s) and s.doubt <= 0 and fabs(jump) < reach


cdef inline bint is_wild(
    Suspicion* s, double measured, double surprise, double deviations
) noexcept nogil:
    cdef bint sudden = fabs(deviations) > 4 and fabs(surprise) > 2.5 * s.echo
    cdef bint came_back = fabs(measured - s.origin) < 0.3 * fabs(s.jump)
    cdef bint lasted = 0 < fabs(measured - s.origin - s.jump) < 0.5 * fabs(s.jump)  # and not stuck
    if s.jump != 0:
        s.doubt = clip(s.doubt + (1 if came_back else -1), -2, 4)
    s.origin, s.jump = s.last, measured - s.last if sudden and s.count else 0.0
    if lasted and s.doubt < 0 and is_smooth(s):
        return False
    return sudden and fabs(deviations) > GATE and not may_be_upset(s, measured - s.last)


cdef inline void believe(Suspicion* s, double measured, double surprise) noexcept nogil:
    cdef double change = measured - s.last if s.count else 0.0
    s.count += 1
    blend(&s.mean, measured, s.count, 0.001)
    blend(&s.variance, (measured - s.mean) * (measured - s.mean), s.count, 0.001)
    blend(&s.roughness, change * change, s.count, 0.001)
    s.last, s.echo = measured, larger(fabs(surprise), 0.7 * s.echo)


cdef inline Verdict judge(Suspicion* s, double deviations, bint wild, bint repeated) noexcept nogil:
    """Three large surprises of one sign and of like size are a step. A wild one alone is not."""
    cdef double size = fabs(deviations), sign = 1.0 if deviations > 0 else -1.0
    cdef bint step = (
        size > 2 and sign * s.earlier[0] > larger(2.0, 0.3 * size)
        and sign * s.earlier[1] > larger(2.0, 0.15 * size)
    )
    if not repeated:  # a gauge that repeats itself confirms nothing
        if step:
            s.earlier[0] = s.earlier[1] = s.held = 0
            return STEP
        s.earlier[1], s.earlier[0] = s.earlier[0], deviations
        s.held = s.held + 1 if wild else 0
    return WILD if wild else LEARNED


cdef inline void track_band(Band* band, double error, bint covered, double coverage) noexcept nogil:
    """Widen after a miss and narrow after a hit, by amounts that balance at `coverage`."""
    band.count += 1
    blend(&band.scale, error, band.count + 1, 0.08)
    band.stretch = clip(band.stretch + 0.08 * (coverage - covered), -5, 4)


cdef inline double half_width(const Band* band, double scale) noexcept nogil:
    return scale * exp(band.stretch)


cdef inline void track_stopgap(
    Stopgap* s, const Suspicion* suspicion, double measured, double base, double offset, double last
) noexcept nogil:
    """The last three are as they were when the bar was estimated."""
    cdef double most = 6 * sqrt(smaller(s.own_loss, s.last_loss))
    cdef double own = measured - base - offset, change = measured - last
    cdef bint far = 0 < most < smaller(fabs(measured - s.last), fabs(own))
    if far and s.count >= 2 * LASTING and not may_be_upset(suspicion, measured - s.last):
        s.own_loss, s.last_loss = 1.5 * s.own_loss, 1.5 * s.last_loss  # wild, unless it goes on
        return
    s.count += 1
    blend(&s.own_loss, own * own, s.count, 0.05)
    blend(&s.last_loss, change * change, s.count, 0.05)
    blend(&s.offset, measured - base, s.count, 0.2)
    s.last = measured


cdef inline double bridge(const Stopgap* s, double value) noexcept nogil:
    """`value`, or the last measurement as far as that has done better."""
    cdef double odds = pow((s.own_loss + 1e-300) / (s.last_loss + 1e-300), 4)
    return s.last + (value - s.last) / (1 + odds)
