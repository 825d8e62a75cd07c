# The Python face of online adaptation. Arguments arrive checked, one call at a time: see online/.

cimport cython
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from libc.math cimport INFINITY, NAN, fabs, sqrt
from libc.string cimport memcpy, memset

cimport fuzzycore.common.enums as enums
cimport fuzzycore.online.adaptation as adaptation
cimport fuzzycore.online.guards as guards
cimport fuzzycore.online.intake as intake
from fuzzycore.common.buffers cimport Matrix, doubles, indices, read_row, reserve
from fuzzycore.common.lanes cimport ROW_WIDTH, all_finite, is_finite, larger, smaller
from fuzzycore.common.validity cimport validity_of
from fuzzycore.inference.answers cimport Job, answer_rows
from fuzzycore.inference.system cimport Scratch, System, reserve_row_scratch, system_of
from fuzzycore.online.adaptation cimport Adapter, Bar, Tally
from fuzzycore.online.guards cimport Verdict, clip
from fuzzycore.online.intake cimport Intake, Line
from fuzzycore.online.kalman cimport Filter


cdef struct Bounds:  # a line of doubles from Python
    double least, most  # of the estimate
    double correction   # from the physical estimate
    double adaptation   # from the unadapted model
    double reach        # a change of the estimate that is beyond belief
    double stand_in     # until there is a good estimate
    double coverage, patience


cdef struct Watch:
    guards.Band band
    guards.Run run  # of measurements
    guards.Suspicion suspicion
    guards.Stopgap stopgap
    double model   # the unadapted estimate of the last measured bar
    double beyond  # how far the last believed measurement was past the limit on adaptation


cdef struct Issued:  # followed by the system's inputs, and then a Bar
    double value, low, high, flags, physical
    double base, offset, last  # for the stopgap


globals().update(
    SENSOR_SIZES={
        "tally": sizeof(Tally) // 8, "watch": sizeof(Watch) // 8, "line": sizeof(Line) // 8,
        "run": sizeof(guards.Run) // 8,
    }
)


@cython.final
@cython.auto_pickle(False)
cdef class Tracker:
    """A sensor's arithmetic, on arrays that Python owns.

    A bar is `read` and then `issue`d; later it is `recall`ed, perhaps read again, and `observe`d.
    """

    cdef const System* system
    cdef Scratch work
    cdef Intake intake
    cdef Adapter adapter
    cdef const Bounds* bounds
    cdef Watch* watch
    cdef const Py_ssize_t* pool  # [rule]: its share in the basis
    cdef Py_ssize_t output, baseline, learned_size, record_size
    cdef double* learned
    cdef double* backup
    cdef double* readings
    cdef double* results
    cdef list kept
    cdef double* inputs  # from here on, of the bar at hand
    cdef Issued* issued
    cdef Bar* bar
    cdef Line* line
    cdef unsigned char* column_faults
    cdef double excess
    cdef readonly int flags
    cdef readonly double value, low, high
    cdef readonly double taught  # its measurement, within the limit on adaptation

    def __init__(self, engine, plan, state):
        """`plan` is a Design and `state` a State, whose arrays are kept and pointed into."""
        cdef Py_ssize_t inputs = len(plan.origins), columns = len(plan.columns)
        cdef Py_ssize_t basis = len(plan.ceilings[0]) - adaptation.BASIS
        self.system, self.kept = system_of(engine), [engine, plan, state]
        reserve_row_scratch(&self.work, self.system, self.kept)
        self.intake = Intake(
            columns, inputs, len(plan.sloped), state.ring.shape[0], state.ring.shape[1],
            validity_of(plan.validity), <const intake.Column*>doubles(plan.columns),
            <const intake.Origin*>indices(plan.origins),
            indices(plan.sloped), doubles(plan.smoothing), doubles(state.ring),
        )
        self.bounds, self.pool = <const Bounds*>doubles(plan.bounds), indices(plan.pool)
        self.output, self.baseline = plan.output, plan.baseline
        self.watch = <Watch*>doubles(state.watch)
        self.learned, self.learned_size = doubles(state.learned), len(state.learned)
        self.place_adapter(plan, state)
        cdef Py_ssize_t features = len(plan.priors[adaptation.REGRESSIONS - 1])  # it has them all
        self.record_size = sizeof(Issued) + sizeof(Bar) + 8 * (inputs + basis + features)
        self.issued = <Issued*>self.reserve(self.record_size // 8)
        self.inputs, self.bar = <double*>(self.issued + 1), self.bar_of(self.issued)
        self.line = <Line*>self.reserve(self.intake.width)
        self.backup = self.reserve(self.learned_size)
        self.readings, self.results = self.reserve(columns), self.reserve(self.system.outputs)
        self.column_faults = <unsigned char*>self.reserve(columns)

    cdef place_adapter(self, plan, state):
        cdef Adapter* a = &self.adapter
        cdef Py_ssize_t k
        a.tuning, a.tally = <const adaptation.Tuning*>doubles(plan.tuning), <Tally*>self.learned
        a.shares, a.slopes = plan.pool.max() + 1, len(plan.sloped)
        a.unit, a.known_error, a.stop_time = plan.unit, plan.known_error, plan.stop_time
        a.products = doubles(state.products)
        for k in range(adaptation.FILTERS):
            a.filter[k] = filter_of(state.filters[k], plan.ceilings[k], plan.drifts[k])
        for k in range(adaptation.REGRESSIONS):
            a.regression[k] = filter_of(state.regressions[k], plan.priors[k], plan.priors[k])
        a.row = self.reserve(a.filter[0].size)
        a.gain = self.reserve(
            adaptation.FILTERS * a.filter[0].size + a.regression[adaptation.REGRESSIONS - 1].size
        )

    cdef double* reserve(self, size_t count) except NULL:
        cdef double* memory = reserve(self.kept, count)
        memset(memory, 0, count * sizeof(double))
        return memory

    cdef Bar* bar_of(self, const Issued* issued) noexcept:
        return <Bar*>(<double*>(issued + 1) + self.intake.inputs)

    cdef const Issued* unpack(self, bytes record) except NULL:
        if len(record) != self.record_size:
            raise ValueError(f"a pending estimate has {len(record)} bytes, not {self.record_size}")
        return <const Issued*>PyBytes_AS_STRING(record)

    @property
    def faults(self):
        """Each column's own flags."""
        return self.column_faults[: self.intake.columns]

    @property
    def system_inputs(self):
        return [self.inputs[q] for q in range(self.intake.inputs)]

    @property
    def unadapted(self):
        return NAN if self.flags & intake.HELD else self.bar.model

    @property
    def physical(self):
        return self.issued.physical

    def read(self, x, Py_ssize_t row, double time):
        """Screen a bar's readings and run the model. False if `x` is not a row of plain floats."""
        if not read_row(x, self.intake.columns, self.readings):
            return False
        cdef const Line* before = intake.line_of(&self.intake, row - 1)
        cdef double* scaled = adaptation.basis_of(self.bar) + self.adapter.shares
        cdef Py_ssize_t q
        memcpy(self.line, before, 8 * self.intake.width)
        self.excess = intake.screen(&self.intake, self.readings, self.line, self.column_faults)
        self.flags = 0
        for q in range(self.intake.columns):
            self.flags |= self.column_faults[q] & intake.OWN
        if self.baseline >= 0:
            self.screen_baseline(intake.runs_of(before) + self.baseline)
        intake.encode(&self.intake, row, self.line, self.inputs)
        intake.standardise(&self.intake, self.inputs, scaled)
        self.run_model()
        self.bar.row, self.bar.step, self.bar.time = row, self.line.step + 1, time
        if not self.flags & intake.FAULTY:
            intake.advance_line(&self.intake, scaled, self.line)
        return True

    cdef void screen_baseline(self, const guards.Run* before) noexcept:
        """A physical estimate has no training range, so it is judged by what came before it."""
        cdef guards.Run* run = intake.runs_of(self.line) + self.baseline
        cdef unsigned char* fault = self.column_faults + self.baseline
        cdef double x = self.readings[self.baseline]
        cdef double known = before.value if before.length else NAN
        cdef double measured = self.watch.run.value if self.watch.run.length else NAN
        cdef bint collapsed = x == 0 or fabs(x) < 0.02 * fabs(known)
        cdef double reach = 25 * self.adapter.unit if collapsed else self.bounds.reach
        cdef bint suspect = collapsed or self.flags & intake.REPLACED or fabs(x) > 1e3 * fabs(known)
        if self.adapter.tally.scored >= 5:  # by now it is known how far one bar is from the next
            suspect, reach = True, larger(reach, 10 * self.usual_error(adaptation.LAST))
        suspect = suspect and not (fabs(x - known) <= reach or fabs(x - measured) <= reach)
        if suspect and (x == 0 or before.length) and not fault[0] & intake.REPLACED:
            run[0], fault[0] = before[0], intake.IMPLAUSIBLE
            self.flags |= intake.IMPLAUSIBLE
        self.issued.physical = run.value
        if fault[0] & intake.REPLACED:
            self.flags |= intake.HELD
        elif self.flags & intake.REPLACED:
            self.flags |= intake.PHYSICAL

    cdef void run_model(self) noexcept:
        """The unadapted estimate, and each rule's share of the firing."""
        cdef Job job = Job(enums.PREDICTION, Matrix(<char*>self.inputs, 0, 8), self.results, NULL)
        cdef double* shares = adaptation.basis_of(self.bar)
        cdef bint failed = answer_rows(ROW_WIDTH, self.system, &job, 0, 1, &self.work)
        cdef double mass = 0.0, result = self.results[self.output]
        cdef Py_ssize_t i
        memset(shares, 0, 8 * self.adapter.shares)
        if failed or not is_finite(result):
            self.flags |= intake.NO_RULE
            if not self.flags & intake.HELD:
                self.flags |= intake.HELD if self.baseline < 0 else intake.PHYSICAL
            result = 0.0
        elif self.work.least_neg_log[0] == INFINITY:
            self.flags |= intake.NO_RULE  # and the system has a fallback of its own
        else:
            for i in range(self.system.antecedents.rules):
                shares[self.pool[i]] += self.work.lower[i] + self.work.upper[i]
                mass += self.work.lower[i] + self.work.upper[i]
            for i in range(self.adapter.shares if mass > 0 else 0):
                shares[i] /= mass
        self.bar.model = result if self.baseline < 0 else self.issued.physical - result

    def issue(self, Py_ssize_t product, bint keep, bint learning, other):
        """Estimate the bar at hand, unless an `other` method has. If `keep`, return a record."""
        cdef Issued* issued = self.issued
        cdef double value = adaptation.propose(
            &self.adapter, self.bar, product, intake.trends_of(&self.intake, self.line)
        )
        issued.base = self.bar.expert[<int>adaptation.FIRST_FILTER]
        if other is not None:
            value = issued.base = other
        elif not learning:
            value = issued.base
        value = self.within_limits(self.fall_back(value, learning))
        cdef double half = guards.half_width(&self.watch.band, self.error_scale(value, learning))
        half *= 1 + self.excess
        self.value = issued.value = value
        self.low = issued.low = larger(self.bounds.least, value - half)
        self.high = issued.high = smaller(self.bounds.most, value + half)
        if not keep:
            return None
        if not self.flags & intake.FAULTY:
            self.line.value, self.line.has_value = value, True
        issued.flags = self.flags
        self.keep_line()
        return PyBytes_FromStringAndSize(<char*>issued, self.record_size)

    cdef double fall_back(self, double value, bint learning) noexcept:
        cdef const guards.Stopgap* stopgap = &self.watch.stopgap
        cdef Issued* issued = self.issued
        cdef bint smooth = guards.is_smooth(&self.watch.suspicion)
        if self.flags & intake.HELD:
            value = self.line.value if self.line.has_value else self.bounds.stand_in
            if value != value and stopgap.count:
                value = stopgap.last
            issued.base = value
        elif not is_finite(value):
            value = self.bar.model
        issued.offset = stopgap.offset if stopgap.count else 0.0
        issued.last = stopgap.last if stopgap.count else self.watch.suspicion.last
        if not (stopgap.count or self.watch.suspicion.count):
            issued.last = value
        if self.flags & intake.PHYSICAL:
            return issued.physical
        if not learning or stopgap.count < (1 if smooth else guards.LASTING):
            return value
        if self.flags & intake.FAULTY:
            value = issued.base + issued.offset
        return guards.bridge(stopgap, value)

    cdef double within_limits(self, double value) noexcept:
        cdef const Bounds* b = self.bounds
        if not self.flags & (intake.HELD | intake.PHYSICAL):
            value = self.near(value, self.bar.model, b.adaptation, intake.ADAPTATION_LIMIT)
        if not self.flags & intake.HELD:
            value = self.near(value, self.issued.physical, b.correction, intake.CORRECTION_LIMIT)
        if value < b.least or value > b.most:
            self.flags |= intake.OUTPUT_LIMIT
        return clip(value, b.least, b.most)

    cdef double near(self, double value, double centre, double limit, int flag) noexcept:
        if fabs(value - centre) > limit or (flag == intake.ADAPTATION_LIMIT and self.watch.beyond):
            self.flags |= flag
        return clip(value, centre - limit, centre + limit)

    cdef double error_scale(self, double value, bint learning) noexcept:
        """The mean absolute error to expect of the bar at hand."""
        cdef const guards.Stopgap* stopgap = &self.watch.stopgap
        cdef double scale = larger(self.watch.band.scale, 1e-9 * self.adapter.unit), stale
        if self.flags & intake.PHYSICAL:
            return larger(scale, self.usual_error(adaptation.MODEL)) + fabs(value - self.bar.model)
        if self.flags & intake.FAULTY:
            if stopgap.count < 2 * guards.LASTING:
                return larger(scale, self.usual_error(adaptation.LAST))
            return larger(scale, 0.8 * sqrt(smaller(stopgap.own_loss, stopgap.last_loss)))
        if learning and self.adapter.tally.scored >= 5:
            stale = 1 - adaptation.freshness(&self.adapter, self.bar)
            scale += stale * larger(self.usual_error(adaptation.MODEL) - scale, 0.0)
        return scale

    cdef double usual_error(self, Py_ssize_t expert) noexcept:
        """An expert's mean absolute error, were its errors normal; a cautious guess at first."""
        if self.adapter.tally.scored < 5:
            return self.adapter.unit * (5 if expert == adaptation.LAST else 1)
        return 0.8 * sqrt(self.adapter.tally.long_loss[expert])

    cpdef keep_line(self):
        cdef Line* place = intake.line_of(&self.intake, <Py_ssize_t>self.bar.row)
        memcpy(place, self.line, 8 * self.intake.width)

    def recall(self, bytes record):
        """Make an issued bar the one at hand. Returns its time."""
        memcpy(self.issued, self.unpack(record), self.record_size)
        self.flags = <int>self.issued.flags
        return self.bar.time

    def observe(self, bytes record, double measured, Py_ssize_t product, bint learning):
        """Learn from the bar at hand, which was issued as `record`. Returns a Verdict."""
        cdef const Issued* issued = self.unpack(record)
        cdef Watch* watch = self.watch
        cdef Verdict verdict = guards.FROZEN
        self.value, self.low, self.high = issued.value, issued.low, issued.high
        if not fabs(measured) < 1e150:
            return guards.NOT_FINITE
        cdef bint repeated = self.bar.model != watch.model and measured == watch.run.value
        if repeated or measured != watch.run.value or not watch.run.length:
            guards.extend_run(&watch.run, measured)  # a still process may well give a still reading
        watch.model = self.bar.model
        if guards.is_stuck(&watch.run, self.bounds.patience):
            return guards.STUCK
        if self.flags & intake.FAULTY:
            if learning:
                self.pass_over(issued, measured)
            return guards.BAD_INPUTS
        if learning:
            verdict = self.learn(issued, measured, product)
        if verdict == guards.WILD or verdict == guards.NOT_FINITE:
            return verdict
        watch.stopgap.count = 0
        cdef double most = 20 * larger(watch.band.scale, 0.01 * self.adapter.unit)
        if not <int>issued.flags & intake.FAULTY:
            guards.track_band(
                &watch.band, smaller(fabs(issued.value - measured), most),
                issued.low <= measured <= issued.high, self.bounds.coverage,
            )
        return verdict

    cdef void pass_over(self, const Issued* issued, double measured) noexcept:
        """A bar with bad inputs teaches the filters nothing, but what they last saw is older."""
        cdef Py_ssize_t j
        cdef bint known = is_finite(issued.base + issued.last)
        guards.track_stopgap(
            &self.watch.stopgap, &self.watch.suspicion, measured,
            issued.base if known else measured, issued.offset, issued.last if known else measured,
        )
        for j in range(adaptation.REMEMBERED):
            self.adapter.tally.past[j].step -= 1

    cdef Verdict learn(self, const Issued* issued, double measured, Py_ssize_t product) noexcept:
        """Nothing is learned unless the measurement is believed and the result is finite."""
        cdef Adapter* a = &self.adapter
        cdef Watch* watch = self.watch
        cdef guards.Suspicion* s = &watch.suspicion
        cdef double limit = self.bounds.adaptation
        cdef double within = clip(measured, self.bar.model - limit, self.bar.model + limit)
        cdef double beyond = measured - within
        cdef Py_ssize_t k
        if beyond * watch.beyond > 0:
            measured = within  # it is past the limit as the last one was, which is no surprise
        memcpy(self.backup, self.learned, 8 * self.learned_size)
        cdef Py_ssize_t seat = adaptation.take_seat(a, product)
        cdef Py_ssize_t surest = adaptation.expect(a, self.bar, seat, measured)
        cdef double deviations = adaptation.deviations(a, surest)
        cdef bint wild = guards.is_wild(s, measured, a.surprise[surest], deviations)
        wild = wild and not fabs(issued.value - measured) <= 4 * watch.band.scale
        if watch.run.length > 1 and watch.run.usual < 1.5 and fabs(deviations) > 2:
            wild = not guards.is_smooth(s)  # the gauge may be starting to stick
        cdef Verdict verdict = guards.judge(s, deviations, wild, watch.run.length > 1)
        if verdict != guards.WILD:
            for k in range(adaptation.FILTERS):
                a.surprise[k] += within - measured
            adaptation.update_filters(a, product, seat, verdict == guards.STEP)
            if self.bar_of(issued).ahead and not <int>issued.flags & intake.FAULTY:
                adaptation.score_experts(a, self.bar_of(issued), within)
            adaptation.remember(a, self.bar, within)
            if all_finite(self.learned_size, self.learned):
                guards.believe(s, within, a.surprise[surest])
                self.taught, watch.beyond = within, beyond
                return verdict
            verdict = guards.NOT_FINITE
        memcpy(self.learned, self.backup, 8 * self.learned_size)
        if s.held > 3 and watch.run.length == 1:  # so many are wild that the noise must have grown
            for k in range(adaptation.FILTERS):
                a.tally.noise[k] = smaller(1.5 * adaptation.noise_of(a, k), 1e300)
        return verdict

    def product_bias(self, Py_ssize_t product):
        return adaptation.product_bias(&self.adapter, product, 0)

    def clear_product(self, Py_ssize_t product):
        adaptation.clear_product(&self.adapter, product)


cdef Filter filter_of(array, ceiling, drift) except *:
    """`array` is a covariance with the mean below it."""
    cdef Py_ssize_t size = len(ceiling)
    cdef double* data = doubles(array)
    return Filter(size, data + size * size, data, doubles(ceiling), doubles(drift))
