"""The two files, and the function that users call."""

import math
import re
from pathlib import Path
from typing import Any

from ... import __version__
from ...model import checks
from ...model.filters import MAX_GAP
from ...model.predictor import Predictor, predictor_of
from ...model.sampling import duration
from ...model.system import FuzzySystem
from ...model.validity import ColumnValidity
from ..atomic import PathLike, replacing
from .filter_code import APPLY_FILTER, filter_code
from .spelling import array, comment, identifier, macro_names, number, table
from .status_code import STATUSES, status_code
from .tables import system_code

_IEEE_GUARD = """
#if defined(__FAST_MATH__) || defined(_M_FP_FAST) \\
    || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error "This model needs NAN and INFINITY: compile it without -ffast-math, -Ofast or /fp:fast."
#endif

"""


def export_c(model: Any, path: PathLike, *, coverage: float = 0.9) -> None:
    """Write a system or a fitted model to NAME.c and NAME.h, which need only libm.

    The header declares `double NAME_predict(const double *x)`, or for several outputs
    `void NAME_predict(const double *x, double *y)`, and says what `x` holds. Its
    `NAME_estimate` also gives the prediction interval, and returns the row's status.

    Parameters
    ----------
    model : FuzzySystem, Predictor or fitted estimator
    path : str or path
        NAME.c. The header is written beside it.
    coverage : float
        Of the intervals.
    """
    predictor, source = predictor_of(model), Path(path)
    if source.suffix != ".c":
        raise ValueError(f"the path must end in .c, not {source.name!r}")
    header = source.with_suffix(".h")
    if not header.name.isprintable() or re.search(r"""["'\\]|\?\?""", header.name):
        raise ValueError(f"C cannot include {header.name!r}; choose a name without such signs")
    name = identifier(source.stem)
    name = name if name[:1].isalpha() else f"fuzzy_{name}".rstrip("_")
    signature = f"double {name}_predict(const double *x)"
    if predictor.system.n_outputs > 1:
        signature = f"void {name}_predict(const double *x, double *y)"
    estimate = (
        f"int {name}_estimate(const double *x, double *y, double *low, double *high, int *column)"
    )
    title = comment(f"{name}: {predictor.system.headline}. Written by fuzzycore {__version__}.")
    code = (
        f'{title}\n#include "{header.name}"\n\n#include <math.h>\n{_IEEE_GUARD}'
        + system_code(predictor.system)
        + _validity(predictor, is_screened=not isinstance(model, FuzzySystem))
        + filter_code(predictor)
        + status_code(predictor, checks.real("coverage", coverage, 0, 1))
        + _entry_points(predictor, signature, estimate, name.upper())
    )
    with replacing(source) as source_file, replacing(header) as header_file:
        source_file.write(code.encode())
        header_file.write(
            f"{title}\n{_header(predictor, name.upper(), signature, estimate, coverage)}".encode()
        )


def _header(
    predictor: Predictor, prefix: str, signature: str, estimate: str, coverage: float
) -> str:
    system, max_lag = predictor.system, predictor.encoding.max_lag
    sizes = {"columns": len(predictor.columns), "rows": max_lag + 1, "outputs": system.n_outputs}
    macros = {  # of each kind: the text to name it by, its value and its comment
        "N": [(text, size, text) for text, size in sizes.items()],
        "X": [(text, at, text) for at, text in enumerate(predictor.columns)],
        "Y": [(text, at, text) for at, text in enumerate(predictor.targets)],
        "STATUS": [(text, at, meaning) for at, (text, meaning) in enumerate(STATUSES.items())],
        "CODE": [
            (f"{column}_{text}", code, f"{column}={text}")
            for column, texts in predictor.categories.items()
            for code, text in enumerate(texts)
        ],
    }
    defined = [
        f"#define {prefix}_{kind}_{name} {value} {comment(meaning)}"
        for kind, own in macros.items()
        for name, (_, value, meaning) in zip(macro_names([m[0] for m in own]), own, strict=True)
    ]

    points = system.output_sets.points if system.on_grid and system.output_sets else 0
    stack = 8 * (8 * system.n_rules + 2 * len(system.sets) + 2 * system.n_inputs + 4 * points)
    notes = [f"x holds a value for each {prefix}_X_ above."]
    if max_lag:
        notes.append(f"It holds {prefix}_N_ROWS such rows one after another, the newest first.")
    if predictor.sampling:
        notes.append(f"The rows must be {duration(predictor.sampling.period)} apart.")
    if predictor.filters:
        notes.append(f"A reading is held over a gap of NAN for {MAX_GAP} rows. Fill the rows from")
        notes.append("before the start, or before a stop, with NAN.")
    if predictor.categories:
        notes.append(f"A category is given as its {prefix}_CODE_.")
    notes.append("The result is NAN for a reading that is not valid, or an unknown category.")
    if system.fallback is None and (system.on_grid or not system.has_gaussian_rules):
        notes.append("It is also NAN where no rule fires.")
    notes.append(f"It keeps no state, and takes about {stack // 1000 + 1} kB of stack.")
    guard = f"{prefix}_H_INCLUDED"
    return "\n".join(
        [
            f"#ifndef {guard}\n#define {guard}\n",
            *defined,
            '\n#ifdef __cplusplus\nextern "C" {\n#endif\n',
            "/* " + "\n * ".join(notes) + " */",
            f"{signature};\n",
            f"/* Also gives the {100 * coverage:g}% prediction interval, or NAN if there is none,",
            f" * and returns a {prefix}_STATUS_. y, low and high hold {prefix}_N_OUTPUTS each.",
            f" * *column is the {prefix}_X_ to blame, or -1. All but x and y may be NULL. */",
            f"{estimate};\n\n#ifdef __cplusplus\n}}\n#endif\n#endif\n",
        ]
    )


def _validity(predictor: Predictor, *, is_screened: bool) -> str:
    """`is_valid(column, reading)`. A bare system takes any finite number, as it does in Python."""
    lines, codes = [], [math.nan]  # C has no empty arrays
    for own in predictor.validity.columns:
        own, first = own if is_screened else ColumnValidity(), len(codes)
        codes += own.invalid_numbers().tolist()
        lines.append([*own.limits, *own.huge_ends(), first, len(codes)])
    return f"""{array("double", "codes", [codes], "Missing-value codes, column by column.")}
/* A column's valid range, the sizes from which any number is a code, and where its codes are. */
typedef struct {{ double low, high, huge_low, huge_high; long first, stop; }} Validity;
{table(f"Validity validity[{len(lines)}]", lines, list(predictor.columns))}
static int is_valid(long column, double reading) {{
    const Validity *own = &validity[column];
    long k;
    for (k = own->first; k < own->stop; k++) if (reading == codes[0][k]) return 0;
    return reading >= own->low && reading <= own->high
        && reading > own->huge_low && reading < own->huge_high;
}}
"""


def _entry_points(predictor: Predictor, signature: str, estimate: str, prefix: str) -> str:
    sources, width = predictor.encoding.sources, len(predictor.columns)
    counts = [len(predictor.categories.get(name, ())) for name in predictor.columns]
    lines = [[s.lag * width + s.column, s.category, counts[s.column]] for s in sources]
    filtering, outputs = APPLY_FILTER if predictor.filters else "", predictor.system.n_outputs
    far, invalid, result = "", "-1", "evaluate(q, inputs, logs)"
    if predictor.baseline is not None:
        at = predictor.columns.index(predictor.baseline)
        invalid, result = f"is_valid({at}, x[{at}]) ? -1 : {at}", f"x[{at}] - {result}"
        low, high = map(number, predictor.baseline_range)
        far = f"if (x[{at}] < {low} || x[{at}] > {high}) status = 1, blame = {at};\n        "
    if predictor.bounds is not None:
        result = f"clipped({result}, {', '.join(map(number, predictor.bounds))})"
    body = (
        "run_model(x, inputs, y);"
        if outputs > 1
        else "double y;\n    run_model(x, inputs, &y);\n    return y;"
    )
    return f"""
/* Where each input is in x. An input with a category is 1 where x holds that code, else 0. */
typedef struct {{ long at; int category, categories; }} InputSource;
{table("InputSource sources[INPUTS]", lines, [source.name for source in sources])}
/* Fills in the inputs and y. Returns a column whose reading is not valid, or -1. */
static int run_model(const double *x, double *inputs, double *y) {{
    double logs[RULES][2];
    int q, invalid = {invalid};
    for (q = 0; q < INPUTS && invalid < 0; q++) {{
        double value = inputs[q] = x[sources[q].at];
        int valid = 1;
        {filtering}if (!is_valid(sources[q].at % {width}, value)) valid = 0;
        if (sources[q].category >= 0) {{
            if (value != floor(value) || value < 0 || value >= sources[q].categories) valid = 0;
            inputs[q] = value == sources[q].category;
        }}
        if (!valid) invalid = (int)(sources[q].at % {width});
    }}
    if (invalid < 0) fire(inputs, logs);
    for (q = 0; q < {outputs}; q++) y[q] = invalid < 0 ? {result} : NAN;
    return invalid;
}}

{signature} {{
    double inputs[INPUTS];
    {body}
}}

{estimate} {{
    double inputs[INPUTS], worst[3], factor = NAN;
    int q, blamed[3], blame = run_model(x, inputs, y), status = {prefix}_STATUS_INVALID;
    const int valid = blame < 0;
    if (valid) {{
        find_novelty(inputs, worst, blamed);
        status = {prefix}_STATUS_OK;
        for (q = 2; q >= 0; q--)
            if (worst[q] > 1) status = 1 + q, blame = (int)(sources[blamed[q]].at % {width});
        {far}factor = 1 + WIDENING * (fmax(fmax(worst[0], worst[1]), fmax(worst[2], 1)) - 1);
    }}
    for (q = 0; q < {outputs}; q++) {{
        double half = valid ? factor * half_width(q, inputs) : NAN;
        if (valid && isnan(y[q])) status = {prefix}_STATUS_NO_RULE;
        if (low) low[q] = clipped(y[q] - half, limits[0][q], limits[1][q]);
        if (high) high[q] = clipped(y[q] + half, limits[0][q], limits[1][q]);
    }}
    if (column) *column = blame;
    return status;
}}
"""
