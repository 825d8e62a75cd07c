# The Python face of online adaptation. Arguments arrive checked, one call at a time: see online/.

cimport cython
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from libc.math cimport INFINITY, NAN, exp, fabs, sqrt
from libc.string cimport memcpy, memset

cimport fuzzycore.common.enums as enums
cimport fuzzycore.online.adaptation as adaptation
from fuzzycore.common.buffers cimport address, doubles, indices, read_row, reserve, reserve_zeros
from fuzzycore.common.lanes cimport ROW_WIDTH, clip, is_finite, larger, smaller
from fuzzycore.common.validity cimport Validity, fault_of, validity_of
from fuzzycore.inference.answers cimport answer_row
from fuzzycore.inference.novelty cimport Support, novelty_scores, novelty_terms, support_scratch
from fuzzycore.inference.system cimport Scratch, System, reserve_row_scratch, system_of
from fuzzycore.online.adaptation cimport (
    BASIS, LAST, MODEL, PARTS, Adapter, GroupBias, Measured, Sample, Statistics, allow_step,
    expect, is_sound, left_after_stop, propose, remember, score_experts, split_correction,
    take_slot, update_filters, whiten, z_score,
)
from fuzzycore.online.fallback cimport Fallback, blend_with_last, fallback_rmse, track_fallback
from fuzzycore.online.gates cimport Gates, GateThresholds
from fuzzycore.online.history cimport (
    History, HistoryRow, InputSource, encode, note_time, readings_of, row_of, runs_of, window_means,
)
from fuzzycore.online.interval cimport IntervalBand, IntervalThresholds, expected_error, track_band
from fuzzycore.online.kalman cimport Filter
from fuzzycore.online.kriging cimport Covariance
from fuzzycore.online.outliers cimport (
    OutlierThresholds, accept, is_outlier, is_smooth, is_step, may_be_upset,
)
from fuzzycore.online.running cimport Run, extend_run, is_stuck, update_mean
from fuzzycore.online.schedule cimport freshness, note_arrival
from fuzzycore.online.screen cimport (
    ColumnRange, Extension, ScreenThresholds, extend_range, is_implausible_baseline, is_within,
    screen_reading,
)


cdef struct Limits:
    double least, most  # of the estimate
    double correction   # from the physical estimate
    double adaptation   # from the unadapted model
    double reach        # a change of the estimate that is beyond belief
    double initial      # the estimate until there is a good one


@cython.final
@cython.auto_pickle(False)
cdef class Sensor:
    """A sensor's arithmetic, on arrays that Python owns.

    A sample is `read` and then `issue`d. Later it is `recall`ed, perhaps read again, and
    `observe`d.
    """

    cdef const System* system
    cdef const Validity* validity
    cdef const Support* support  # or NULL
    cdef double* novelty_work
    cdef Scratch work
    cdef History history
    cdef Adapter adapter
    cdef Limits limits
    cdef GateThresholds t
    cdef Gates* gates
    cdef Extension* extensions   # [column]
    cdef const Py_ssize_t* pool  # [rule]: its share in the basis
    cdef Py_ssize_t output, baseline, learned_size  # the size is in bytes
    cdef double coverage
    cdef double* learned
    cdef double* backup
    cdef double* readings
    cdef double* results
    cdef list kept
    cdef Sample own
    cdef Sample* sample  # from here on, of the sample at hand
    cdef double* inputs
    cdef HistoryRow* row
    cdef unsigned char* column_flags
    cdef double excess
    cdef bint is_filtered  # whether the estimate rests on the filters
    cdef readonly int flags
    cdef public int alarms
    cdef readonly double value, low, high
    cdef readonly double widening       # of its error, by the steps since the last measurement
    cdef readonly double accepted       # its measurement, within the limit on adaptation
    cdef readonly double innovation, z  # what the outlier gate judged that by

    def __init__(self, engine, plan, state):
        """The arrays of `plan`, a SensorPlan, and of `state`, a SensorState, are pointed into."""
        self.system, self.validity = system_of(engine), validity_of(plan.validity)
        self.kept = [engine, plan, state]
        reserve_row_scratch(&self.work, self.system, self.kept)
        self.history = History(
            columns=len(plan.columns), inputs=len(plan.sources), slopes=len(plan.sloped),
            rows=len(state.history), width=state.history.itemsize // 8,
            runs_at=start_of(state.history, "runs"),
            readings_at=start_of(state.history, "readings"),
            column=<ColumnRange*>address(plan.columns, sizeof(ColumnRange)),
            source=<InputSource*>address(plan.sources, sizeof(InputSource)),
            sloped=indices(plan.sloped), origin=doubles(plan.origins),
            inverse_scale=doubles(plan.inverse_scales), tap=doubles(plan.taps), period=plan.period,
            longest_gap=plan.longest_gap, warm_up=plan.warm_up,
            ring=<double*>address(state.history, state.history.itemsize),
        )
        self.t = {name: vars(group) for name, group in vars(plan.thresholds).items()}
        self.limits, self.coverage = vars(plan.limits), plan.coverage
        self.output, self.baseline, self.pool = plan.output, plan.baseline, indices(plan.pool)
        self.gates = <Gates*>address(state.gates, sizeof(Gates))
        self.extensions = <Extension*>address(state.extensions, sizeof(Extension))
        self.learned_size, self.sample = state.learned.itemsize, &self.own
        self.learned = <double*>address(state.learned, self.learned_size)
        self.inputs = reserve(self.kept, self.history.inputs)
        self.row = <HistoryRow*>reserve(self.kept, self.history.width)
        self.backup = reserve(self.kept, self.learned_size // 8)
        self.readings = reserve(self.kept, self.history.columns)
        self.results = reserve(self.kept, self.system.outputs)
        self.column_flags = <unsigned char*>reserve_zeros(self.kept, self.history.columns)
        self.place_adapter(plan, state)
        if plan.support is not None:
            self.support = &(<SupportCheck?>plan.support).support
            self.novelty_work = reserve(
                self.kept, support_scratch(self.support) + <int>enums.CAUSES * self.support.inputs
            )

    cdef place_adapter(self, plan, state):
        cdef Adapter* a = &self.adapter
        cdef Py_ssize_t k
        a.tuning, a.shares, a.size = vars(plan.tuning), plan.shares, plan.starts.shape[1]
        a.origin, a.scale, a.unit, a.stop_time = plan.origin, plan.scale, plan.unit, plan.stop_time
        a.start, a.first_loss = doubles(plan.starts.ravel()), doubles(plan.first_losses)
        a.covariance = <Covariance*>address(plan.covariances, sizeof(Covariance))
        a.stats = <Statistics*>address(state.learned["statistics"], sizeof(Statistics))
        a.past = <Measured*>address(state.learned["past"], sizeof(Measured))
        a.groups = <GroupBias*>address(state.biases, sizeof(GroupBias))
        for k in range(enums.FILTERS):
            a.filter[k] = filter_of(state.filters[k], plan.priors[k], plan.process_noise[k])
            a.prepared[k].weight = reserve(self.kept, a.size)
        a.rows = reserve(self.kept, (1 + enums.REMEMBERED) * a.size)
        a.whitened = reserve(self.kept, enums.FILTERS * a.size)
        a.gain = reserve(self.kept, enums.FILTERS * a.size)

    cdef const Sample* unpack(self, bytes record) except NULL:
        if len(record) != sizeof(Sample):
            raise ValueError(f"a pending estimate has {len(record)} bytes, not {sizeof(Sample)}")
        return <const Sample*>PyBytes_AS_STRING(record)

    @property
    def faults(self):
        """Each column's own flags."""
        return self.column_flags[: self.history.columns]

    @property
    def system_inputs(self):
        return [self.inputs[q] for q in range(self.history.inputs)]

    @property
    def unadapted(self):
        return NAN if self.flags & enums.HELD else self.sample.model

    @property
    def physical(self):
        return self.sample.physical

    @property
    def overlap(self):
        return self.adapter.stats.overlap

    def read(self, x, Py_ssize_t number, double time):
        """Screen a sample's readings and run the model. False if `x` is not a row of floats."""
        cdef const History* h = &self.history
        if not read_row(x, h.columns, self.readings):
            return False
        cdef const HistoryRow* before = row_of(h, number - 1)
        cdef Run* runs = runs_of(h, self.row)
        cdef Py_ssize_t q
        memcpy(self.row, before, 8 * h.width)
        self.flags, self.excess = 0, 0.0
        for q in range(h.columns):
            self.column_flags[q] = screen_reading(
                &self.t.screen, h.column + q, self.extensions + q,
                fault_of(self.validity, q, self.readings[q]), self.readings[q], runs + q,
                &self.excess,
            )
            self.flags |= self.column_flags[q] & enums.COLUMN_FLAGS
        if self.baseline >= 0:
            self.screen_baseline(runs_of(h, before) + self.baseline)
        for q in range(h.columns):
            readings_of(h, self.row)[q] = self.readings[q] if self.is_far(q) else runs[q].value
        if note_time(h, number, time, self.row):
            self.flags |= enums.OFF_PERIOD
        self.sample.row, self.sample.step, self.sample.time = number, self.row.step + 1, time
        self.evaluate()
        if not self.flags & enums.FAULTY and number > self.row.settled + h.warm_up:
            self.screen_novelty()
        self.row.trouble += 1 if self.flags & (enums.FAULTY | enums.STUCK) else -1
        self.row.trouble = clip(self.row.trouble, 0, self.t.screen.replaced_count)
        if self.flags & enums.FAULTY:
            self.row.replaced += 1
            return True
        if self.row.replaced > h.longest_gap:
            self.row.settled = number + h.warm_up
        self.row.step, self.row.replaced = self.row.step + 1, 0
        if number < self.row.settled:
            self.flags |= enums.WARMING_UP
        return True

    cdef double novelty(self) noexcept:
        """Of the inputs at hand."""
        cdef double score = 0.0
        if self.support != NULL:
            novelty_scores(ROW_WIDTH, self.support, self.inputs, self.novelty_work, &score)
        return score

    cdef void screen_novelty(self) noexcept:
        """Name the inputs to blame, unless some reading is itself outside its range."""
        cdef double score = self.novelty(), limit = 1 + self.gates.novelty
        cdef Py_ssize_t at, inputs = self.history.inputs
        cdef double* terms
        if not score > limit:
            return
        self.excess = larger(self.excess, (score - limit) / 2)
        if self.flags & enums.OUTSIDE:
            return
        self.flags |= enums.OUTSIDE
        terms = self.novelty_work + support_scratch(self.support)
        novelty_terms(self.support, self.inputs, self.novelty_work, terms)
        for at in range(<int>enums.CAUSES * inputs):
            if terms[at] >= self.t.screen.blamed_share * score:
                self.column_flags[self.history.source[at % inputs].column] |= enums.OUTSIDE

    cdef void accept_novelty(self) noexcept:
        """To a little beyond the inputs at hand, as for the ranges."""
        cdef double score = self.novelty()
        if 1 + self.gates.novelty < score < INFINITY:
            self.gates.novelty = score * (1 + self.t.screen.extension) - 1

    cdef inline bint is_far(self, Py_ssize_t q) noexcept:
        """Whether a reading was refused only for lying so far out, which it may really do."""
        cdef bint refused = self.column_flags[q] | enums.NEVER_GOOD == (
            enums.IMPLAUSIBLE | enums.NEVER_GOOD
        )
        return refused and self.readings[q] != 0 and q != self.baseline

    cdef void evaluate(self) noexcept:
        """The model's estimate and the filters' basis, for the row at hand."""
        cdef Adapter* a = &self.adapter
        cdef Py_ssize_t number = <Py_ssize_t>self.sample.row
        encode(&self.history, number, self.row, False, self.inputs)
        window_means(
            &self.history, number, self.row, a.tuning.scaled_limit, a.rows + <int>BASIS + a.shares
        )
        self.run_model()

    cdef void screen_baseline(self, const Run* before) noexcept:
        cdef Run* run = runs_of(&self.history, self.row) + self.baseline
        cdef unsigned char* own = self.column_flags + self.baseline
        if not own[0] & enums.REPLACED and is_implausible_baseline(
            &self.t.screen, self.readings[self.baseline], before, &self.gates.run,
            self.flags & enums.REPLACED, self.adapter.unit, self.limits.reach,
            self.usual_error(LAST) if self.knows_errors() else -1,
        ):
            run[0], own[0] = before[0], enums.IMPLAUSIBLE
            self.flags |= enums.IMPLAUSIBLE
        self.sample.physical = run.value
        if own[0] & enums.REPLACED:
            self.flags |= enums.HELD
        elif self.flags & enums.REPLACED:
            self.flags |= enums.PHYSICAL

    cdef void run_model(self) noexcept:
        """The unadapted estimate, and each rule's share of the firing."""
        cdef double* shares = self.adapter.rows + <int>BASIS
        cdef bint failed = answer_row(self.system, self.inputs, &self.work, self.results)
        cdef double mass = 0.0, result = self.results[self.output]
        cdef Py_ssize_t i
        memset(shares, 0, 8 * self.adapter.shares)
        if failed or not is_finite(result):
            self.flags |= enums.NO_RULE
            if not self.flags & enums.HELD:
                self.flags |= enums.HELD if self.baseline < 0 else enums.PHYSICAL
            result = 0.0
        elif self.work.least_neg_log[0] == INFINITY:
            self.flags |= enums.NO_RULE  # and the system has a fallback of its own
        else:
            for i in range(self.system.antecedents.rules):
                shares[self.pool[i]] += self.work.lower[i] + self.work.upper[i]
                mass += self.work.lower[i] + self.work.upper[i]
            for i in range(self.adapter.shares if mass > 0 else 0):
                shares[i] /= mass
        self.sample.model = result if self.baseline < 0 else self.sample.physical - result

    def issue(self, Py_ssize_t group, bint keep, bint learning, other):
        """Estimate the sample at hand, unless an `other` method has. If `keep`, return a record."""
        cdef Sample* sample = self.sample
        cdef Gates* gates = self.gates
        cdef double value = propose(&self.adapter, sample, group)
        cdef double fresh = freshness(&gates.schedule, &self.t.schedule, sample.row)
        cdef bint fades = learning and other is None
        self.is_filtered = other is None and not self.flags & (enums.HELD | enums.PHYSICAL)
        self.widening = sample.widening if learning else 1.0
        if other is not None:
            value = sample.base = other
        elif not learning:
            value = sample.base
        elif fresh < 1:
            value = sample.model + fresh * (value - sample.model)
        cdef double known = fresh * left_after_stop(&self.adapter, sample) if fades else fresh
        if gates.doubt and learning and fresh == 1:
            self.flags |= enums.UNCONFIRMED
            if fades and gates.band.least < gates.band.most:  # or kriging would carry the jump on
                value = clip(value, gates.band.least, gates.band.most)
        self.value = sample.value = self.within_limits(self.fall_back(value, learning))
        if self.adapter.past[0].row < self.row.settled - self.history.warm_up:
            known *= not self.flags & enums.WARMING_UP  # nothing has been measured since the stop
        self.set_interval(known)
        if not keep:
            return None
        if not self.flags & enums.FAULTY:
            self.row.value, self.row.has_value = self.value, True
        if sample.row >= gates.schedule.latest:
            gates.schedule.latest = sample.row
            self.alarms &= enums.ALARM_REPLACED * (self.row.trouble > 0)
            self.alarms |= enums.ALARM_OVERDUE * (fresh < 1)
            if self.row.trouble >= self.t.screen.replaced_count:
                self.alarms |= enums.ALARM_REPLACED
        sample.flags = self.flags
        self.keep_row()
        return PyBytes_FromStringAndSize(<char*>sample, sizeof(Sample))

    def trace(self, Py_ssize_t group):
        """Of the sample just issued, as doubles: the model's value, the estimate and its interval,
        the parts of the correction, the readings that were used, and the system's inputs."""
        cdef const History* h = &self.history
        cdef Py_ssize_t count = 4 + <int>PARTS + h.columns + h.inputs
        cdef bytes found = PyBytes_FromStringAndSize(NULL, 8 * count)
        cdef double* own = <double*>PyBytes_AS_STRING(found)
        cdef Py_ssize_t q
        own[0], own[1], own[2], own[3] = self.sample.model, self.value, self.low, self.high
        split_correction(&self.adapter, self.sample, group, self.is_filtered, own + 4)
        own += 4 + <int>PARTS
        for q in range(h.columns):
            own[q] = runs_of(h, self.row)[q].value
        memcpy(own + h.columns, self.inputs, 8 * h.inputs)
        return found

    cdef double fall_back(self, double value, bint learning) noexcept:
        cdef const Fallback* fallback = &self.gates.fallback
        cdef Sample* sample = self.sample
        cdef bint smooth = is_smooth(&self.gates.outliers, &self.t.outliers)
        if self.flags & enums.HELD:
            value = self.row.value if self.row.has_value else self.limits.initial
            if value != value and fallback.count:
                value = fallback.last
            sample.base = value
        elif not is_finite(value):
            value = sample.model
        sample.offset = fallback.offset if fallback.count else 0.0
        sample.last = fallback.last if fallback.count else self.gates.outliers.last
        if not (fallback.count or self.gates.outliers.count):
            sample.last = value
        if self.flags & enums.PHYSICAL:
            return sample.physical
        if not learning or fallback.count < (1 if smooth else self.t.fallback.least_count):
            return value
        if self.flags & enums.FAULTY:
            value = sample.base + sample.offset
        return blend_with_last(fallback, &self.t.fallback, value)

    cdef double within_limits(self, double value) noexcept:
        cdef const Limits* b = &self.limits
        if not self.flags & (enums.HELD | enums.PHYSICAL):
            value = self.near(value, self.sample.model, b.adaptation, enums.ADAPTATION_LIMIT)
        if not self.flags & enums.HELD:
            value = self.near(value, self.sample.physical, b.correction, enums.CORRECTION_LIMIT)
        if value < b.least or value > b.most:
            self.flags |= enums.OUTPUT_LIMIT
        return clip(value, b.least, b.most)

    cdef double near(self, double value, double centre, double limit, int flag) noexcept:
        if fabs(value - centre) > limit or (flag == enums.ADAPTATION_LIMIT and self.gates.beyond):
            self.flags |= flag
        return clip(value, centre - limit, centre + limit)

    cdef void set_interval(self, double fresh) noexcept:
        """It is no wider than the range of all measurements, once that is known."""
        cdef const IntervalThresholds* t = &self.t.interval
        cdef const IntervalBand* band = &self.gates.band
        cdef Sample* sample = self.sample
        cdef double usual = expected_error(band, t, self.adapter.stats.overlap), half
        usual = larger(usual, t.scale_floor * self.adapter.unit)
        sample.scale = self.error_scale(usual, fresh) * (1 + self.excess)
        sample.widening, half = sample.scale / usual, sample.scale * exp(band.log_factor)
        if self.flags & enums.UNCONFIRMED:
            half += self.gates.doubt
        if band.least < band.most:
            half = smaller(half, t.widest * (band.most - band.least))
        self.low = sample.low = larger(self.limits.least, sample.value - half)
        self.high = sample.high = smaller(self.limits.most, sample.value + half)

    cdef double error_scale(self, double usual, double fresh) noexcept:
        """The mean absolute error to expect of the sample at hand."""
        cdef const IntervalThresholds* t = &self.t.interval
        cdef double own = self.usual_error(MODEL)
        if self.flags & enums.PHYSICAL:
            return larger(usual, own) + fabs(self.value - self.sample.model)
        if self.flags & enums.FAULTY:
            if self.gates.fallback.count < self.t.fallback.settled_count:
                return larger(usual, self.usual_error(LAST))
            return larger(usual, t.mean_absolute * fallback_rmse(&self.gates.fallback))
        own = t.stale * larger(usual, larger(own, self.adapter.unit))
        return own + fresh * (smaller(usual * self.widening, own) - own)

    cdef bint knows_errors(self) noexcept:
        return self.adapter.stats.scored >= self.t.interval.known_count

    cdef double usual_error(self, Py_ssize_t expert) noexcept:
        """An expert's mean absolute error, were its errors normal; a cautious guess at first."""
        if self.knows_errors():
            return self.t.interval.mean_absolute * sqrt(self.adapter.stats.long_loss[expert])
        return self.adapter.unit * (self.t.interval.unknown_change if expert == LAST else 1)

    cpdef keep_row(self):
        memcpy(row_of(&self.history, <Py_ssize_t>self.sample.row), self.row, 8 * self.history.width)

    def recall(self, bytes record):
        """Make an issued sample the one at hand, and return its time."""
        cdef const Sample* issued = self.unpack(record)
        self.sample[0], self.flags = issued[0], <int>issued.flags
        memcpy(self.row, row_of(&self.history, <Py_ssize_t>issued.row), 8 * self.history.width)
        self.evaluate()
        return issued.time

    def observe(self, bytes record, double measured, Py_ssize_t group, bint learning):
        """Learn from the sample at hand, which was issued as `record`. Returns an `OUTCOME_`."""
        cdef const Sample* issued = self.unpack(record)
        cdef Gates* gates = self.gates
        cdef int outcome = enums.OUTCOME_FROZEN
        self.value, self.low, self.high = issued.value, issued.low, issued.high
        if not fabs(measured) < self.t.outliers.largest:
            return enums.OUTCOME_NOT_FINITE
        if self.repeats(measured):
            if gates.run.ended < self.t.outliers.known_runs:
                return enums.OUTCOME_HELD
            if is_stuck(&gates.run, self.t.outliers.stuck_runs):
                return enums.OUTCOME_STUCK
            if gates.lasting > self.t.outliers.held_share:
                return enums.OUTCOME_HELD
        if self.flags & enums.FAULTY:
            self.take_in(measured)
            if learning:
                self.judge_far_readings(issued, measured)
                self.pass_over(issued, measured)
            return enums.OUTCOME_BAD_INPUTS
        if learning:
            outcome = self.learn(issued, measured, group)
        if outcome == enums.OUTCOME_OUTLIER or outcome == enums.OUTCOME_NOT_FINITE:
            return outcome
        gates.fallback.count = gates.confirmed = 0
        self.take_in(measured)
        if not <int>issued.flags & enums.FAULTY:
            track_band(
                &gates.band, &self.t.interval, self.adapter.unit, self.coverage,
                issued.value - measured, issued.scale, issued.widening,
            )
            if learning and issued.low <= measured <= issued.high:
                self.extend_ranges()
                # The interval was widened for the novelty, and must hold without that.
                if <int>issued.flags & enums.OUTSIDE and (
                    fabs(issued.value - measured) * issued.widening <= issued.high - issued.value
                ):
                    self.accept_novelty()
        return outcome

    cdef bint repeats(self, double measured) noexcept:
        """Whether it is the last measurement again, though the model has moved.

        A still process may well give a still reading.
        """
        cdef Gates* gates = self.gates
        cdef double rate = self.t.screen.run_rate, before = gates.model
        cdef bint same = gates.run.length and measured == gates.run.value
        gates.model = self.sample.model
        if same and self.sample.model == before:
            return False
        if gates.run.length and not same:
            update_mean(&gates.lasting, gates.run.length > 1, gates.run.ended + 1, rate)
        extend_run(&gates.run, measured, rate)
        return same

    cdef void take_in(self, double measured) noexcept:
        """Note a measurement that is believed."""
        cdef IntervalBand* band = &self.gates.band
        note_arrival(&self.gates.schedule, &self.t.schedule)
        self.alarms &= ~enums.ALARM_OVERDUE
        if band.least < band.most:
            band.least, band.most = smaller(band.least, measured), larger(band.most, measured)

    cdef void extend_ranges(self) noexcept:
        """The readings of the row at hand are no longer outside what is known."""
        cdef const History* h = &self.history
        cdef const double* read = readings_of(h, self.row)
        cdef Py_ssize_t q
        for q in range(h.columns):
            if h.column[q].high < INFINITY:  # a new category stays new
                extend_range(&self.t.screen, h.column + q, self.extensions + q, read[q])

    cdef void judge_far_readings(self, const Sample* issued, double measured) noexcept:
        """Accept a new operating point, once several measurements in a row have borne it out."""
        cdef const History* h = &self.history
        cdef const ScreenThresholds* t = &self.t.screen
        cdef double* read = readings_of(h, self.row)
        cdef bint is_far = False, is_alive = True
        cdef Py_ssize_t q
        for q in range(h.columns):
            if read[q] != runs_of(h, self.row)[q].value and read[q] == read[q]:
                is_far, is_alive = True, is_alive and read[q] != self.extensions[q].last
                self.extensions[q].last = read[q]
        if not (is_far and is_alive and self.bears_out(issued, measured)):
            self.gates.confirmed = 0
            return
        self.gates.confirmed += 1
        if self.gates.confirmed >= t.confirming_count:
            self.gates.confirmed = 0
            self.extend_ranges()
            self.accept_novelty()
            self.restore_readings()

    cdef bint bears_out(self, const Sample* issued, double measured) noexcept:
        """Whether the model does far better on the readings as they came, or as well as ever."""
        cdef const ScreenThresholds* t = &self.t.screen
        encode(&self.history, <Py_ssize_t>self.sample.row, self.row, True, self.inputs)
        if answer_row(self.system, self.inputs, &self.work, self.results):
            return False
        cdef double own = self.results[self.output], missed = measured - issued.base
        own = own if self.baseline < 0 else self.sample.physical - own
        cdef double left = fabs(missed - (own - self.sample.model))
        return left < larger(
            t.confirming_share * fabs(missed), t.confirming_errors * self.usual_error(0)
        )

    cdef void restore_readings(self) noexcept:
        """Put back into the history the readings that have turned out to be plausible."""
        cdef const History* h = &self.history
        cdef Py_ssize_t number, q, latest = <Py_ssize_t>self.gates.schedule.latest
        cdef double x
        for number in range(max(latest + 1 - h.rows, 1), latest + 1):
            for q in range(h.columns):
                x = readings_of(h, row_of(h, number))[q]
                if is_within(h.column + q, self.extensions + q, x):
                    runs_of(h, row_of(h, number))[q].value = x

    cdef void pass_over(self, const Sample* issued, double measured) noexcept:
        """A sample with bad inputs teaches the filters nothing, but what they last saw is older."""
        cdef Fallback* fallback = &self.gates.fallback
        cdef bint known = is_finite(issued.base + issued.last)
        cdef double jump = measured - fallback.last
        cdef bint upset = may_be_upset(&self.gates.outliers, &self.t.outliers, jump)
        cdef Py_ssize_t j
        track_fallback(
            fallback, &self.t.fallback, measured, upset, issued.base if known else measured,
            issued.offset, issued.last if known else measured,
        )
        for j in range(enums.REMEMBERED):
            self.adapter.past[j].step -= 1

    cdef int learn(self, const Sample* issued, double measured, Py_ssize_t group) noexcept:
        """Nothing is learned unless the measurement is believed and the result is finite."""
        cdef Adapter* a = &self.adapter
        cdef Gates* gates = self.gates
        cdef const OutlierThresholds* t = &self.t.outliers
        cdef double limit = self.limits.adaptation
        cdef double within = clip(measured, self.sample.model - limit, self.sample.model + limit)
        cdef double beyond = measured - within
        cdef Py_ssize_t k
        if beyond * gates.beyond > 0:
            measured = within  # it is past the limit as the last one was, which is to be expected
        memcpy(self.backup, self.learned, self.learned_size)
        cdef Py_ssize_t slot = take_slot(a, group), surest = expect(a, self.sample, slot, measured)
        self.innovation, self.z = a.innovation[surest], z_score(a, surest)
        cdef bint near = fabs(issued.value - measured) <= t.near_estimate * gates.band.scale
        cdef double returns = smaller(gates.outliers.returns, t.most_returns - 1)
        cdef bint was_in_doubt = gates.doubt and not gates.steps.streak
        cdef bint outlier = is_outlier(
            &gates.outliers, t, &gates.run, measured, self.innovation, self.z, near,
            gates.steps.streak > 0,
        )
        if was_in_doubt and gates.outliers.returns > returns:  # a spike, which kriging would echo
            outlier, gates.outliers.jump, a.stats.remembered = False, 0, 0
            whiten(a, self.sample, measured)
        cdef bint moved = gates.run.length == 1  # a gauge that repeats itself confirms nothing
        cdef bint step = moved and is_step(&gates.steps, &self.t.steps, self.z, outlier)
        cdef bint is_upset = not outlier and gates.outliers.jump != 0 and fabs(self.z) > t.doubt_z
        gates.doubt = fabs(self.innovation) * (is_upset or gates.steps.streak > 1)
        if step or not outlier:
            if outlier:
                allow_step(a, self.sample, group, slot, within)
            else:
                for k in range(enums.FILTERS):
                    a.innovation[k] += within - measured
            update_filters(a)
            if issued.ahead and not <int>issued.flags & enums.FAULTY:
                score_experts(a, issued, within)
            remember(a, self.sample, group, within)
            if is_sound(a):
                accept(&gates.outliers, t, within, self.innovation + within - measured)
                self.accepted, gates.beyond = within, beyond
                return enums.OUTCOME_STEP if step else enums.OUTCOME_LEARNED
        memcpy(self.learned, self.backup, self.learned_size)
        if gates.steps.streak > t.streak and moved:  # the noise itself must have grown
            for k in range(enums.FILTERS):
                a.stats.noise[k] = smaller(t.noise_growth * a.stats.noise[k], 1e300)
        return enums.OUTCOME_NOT_FINITE if step or not outlier else enums.OUTCOME_OUTLIER

    def refresh(self):
        """After Python has changed the state."""
        self.adapter.is_prepared, self.alarms = False, 0

    def group_bias(self, Py_ssize_t group):
        return adaptation.group_bias(&self.adapter, group, 0)

    def clear_group(self, Py_ssize_t group):
        adaptation.clear_group(&self.adapter, group)


cdef Py_ssize_t start_of(array, str field) except -1:
    """Where a field is in each item of a structured array, in doubles."""
    return array.dtype.fields[field][1] // 8


cdef Filter filter_of(arrays, prior, process_noise) except *:
    return Filter(
        size=len(prior), mean=doubles(arrays["mean"]), covariance=doubles(arrays["covariance"]),
        prior=doubles(prior), process_noise=doubles(process_noise),
    )
