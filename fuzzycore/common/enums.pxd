# The constants that Python shares with the kernels. entry_points.pxi includes this file, which
# makes each an integer of the module. `kernels.enum_members` finds an enum by its prefix.

cpdef enum:  # what is wrong with a reading
    VALID, NOT_A_NUMBER, CODE, OUT_OF_RANGE


cpdef enum:  # what an engine is asked for
    PREDICTION  # first: [row][output]
    BOUNDS      # first and second: the left and right end points, [row][output]
    FIRING      # first and second: the lower and upper firings, [row][rule]
    SHARES      # the same, over the row's largest upper


cpdef enum:  # the curves of membership functions, and what a, b, c and d are for each
    FAMILY_GAUSSIAN         # mean, standard deviation, spread of the mean
    FAMILY_TRAPEZOID        # four corners; a shoulder has both of its own at infinity
    FAMILY_SPLINE           # the same, with S-shaped sides
    FAMILY_TWO_GAUSSIANS    # mean and standard deviation of the left side, and of the right
    FAMILY_BELL             # centre, half-width, slope
    FAMILY_SIGMOID_PRODUCT  # centre and slope of each; a lone sigmoid's partner is at infinity
    FAMILY_SIGMOID_DIFFERENCE


cpdef enum:  # the two t-norms, then the t-conorms
    JOIN_PRODUCT, JOIN_MIN, JOIN_MAX, JOIN_PROBOR, JOIN_SUM


cpdef enum:
    DEFUZZIFIER_AVERAGE, DEFUZZIFIER_SUM  # the rest work on a grid
    DEFUZZIFIER_CENTROID, DEFUZZIFIER_BISECTOR, DEFUZZIFIER_MOM
    # These take one of the maxima, and differ only in the order of preference.
    DEFUZZIFIER_SOM, DEFUZZIFIER_LOM, DEFUZZIFIER_SOM_ABS, DEFUZZIFIER_LOM_ABS


cpdef enum:  # the ways of type reduction that a row has taken, as bits
    PATH_SCAN = 1
    PATH_PAIRS = 2
    PATH_ITERATION = 4
    PATH_WALK = 8
    PATH_SWEEP = 16
    PATH_SWEEP_FALLBACK = 32  # an end point that was to be swept went level by level


cpdef enum:  # sizes of the sweep
    MOMENTS = 32    # per level: 0, 1, two unused, then 2...29
    SLOT_BITS = 13  # for a crossing rule's place


cpdef enum:  # why a row is novel
    BEYOND_RANGE, IN_GAP, NEW_COMBINATION
    CAUSES


cpdef enum:  # the flags of a sensor's estimate
    MISSING = 1
    IMPLAUSIBLE = 2
    STUCK = 4
    OUTSIDE = 8
    NO_RULE = 16
    ADAPTATION_LIMIT = 32
    CORRECTION_LIMIT = 64
    OUTPUT_LIMIT = 128
    PHYSICAL = 256
    HELD = 512
    OFF_PERIOD = 1024
    WARMING_UP = 2048
    UNCONFIRMED = 4096
    REPLACED = MISSING | IMPLAUSIBLE
    FAULTY = REPLACED | PHYSICAL | HELD  # unfit to learn from
    # A column has these flags of its own, then NEVER_GOOD, and from FAULT_SHIFT up its fault.
    COLUMN_FLAGS = REPLACED | STUCK | OUTSIDE
    NEVER_GOOD = 16
    FAULT_SHIFT = 5


cpdef enum:  # what becomes of a measurement
    OUTCOME_LEARNED, OUTCOME_STEP, OUTCOME_OUTLIER, OUTCOME_STUCK, OUTCOME_NOT_FINITE
    OUTCOME_BAD_INPUTS, OUTCOME_FROZEN, OUTCOME_HELD


cpdef enum:  # what a sensor's kernel raises alarms for, as bits
    ALARM_OVERDUE = 1
    ALARM_REPLACED = 2


cpdef enum:  # sizes of the sensor
    FILTERS = 8
    GROUP_SLOTS = 6   # groups whose biases are in the filters; the others wait in a table
    MOST_SHARES = 32  # beyond this, rules with neighbouring consequents shift together
    MOST_SLOPES = 16  # columns
    WINDOWS = 5       # of each one's readings: the sample's own, the 1 before it, and 2, 4 and 8
    REACH = 32        # samples, among which those are looked for
    REMEMBERED = 4    # measurements
