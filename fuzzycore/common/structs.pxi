# The structs that Python fills or reads. `kernels.struct_dtype` makes a numpy dtype of each.

from fuzzycore.inference.consequents cimport Place, RuleEnd
from fuzzycore.inference.curves cimport Curve
from fuzzycore.inference.mamdani cimport Term
from fuzzycore.inference.system cimport Output


def struct_buffers():
    """By name, a buffer whose format lists the struct's fields. Its contents must not be read.

    Cython cannot describe a struct that holds an array of structs, and mistakes a struct of two
    doubles for a complex number.
    """
    cdef void* nothing = <char*>""
    return {
        "Curve": <Curve[:1]>nothing,
        "Output": <Output[:1]>nothing,
        "Place": <Place[:1]>nothing,
        "RuleEnd": <RuleEnd[:1]>nothing,
        "Term": <Term[:1]>nothing,
    }
