# The structs that Python fills or reads. `kernels.struct_dtype` makes a numpy dtype of each.

from fuzzycore.inference.consequents cimport Place, RuleEnd
from fuzzycore.inference.curves cimport Curve
from fuzzycore.inference.mamdani cimport Term
from fuzzycore.inference.system cimport Output
from fuzzycore.online.adaptation cimport GroupBias, Measured, Sample, Statistics
from fuzzycore.online.gates cimport Gates
from fuzzycore.online.history cimport HistoryRow, InputSource
from fuzzycore.online.kriging cimport Covariance
from fuzzycore.online.running cimport Run
from fuzzycore.online.screen cimport ColumnRange, Extension


def struct_buffers():
    """By name, a buffer whose format lists the struct's fields. Its contents must not be read.

    Cython cannot describe a struct that holds an array of structs, and mistakes a struct of two
    doubles for a complex number.
    """
    cdef void* nothing = <char*>""
    return {
        "ColumnRange": <ColumnRange[:1]>nothing,
        "Covariance": <Covariance[:1]>nothing,
        "Curve": <Curve[:1]>nothing,
        "Extension": <Extension[:1]>nothing,
        "Gates": <Gates[:1]>nothing,
        "GroupBias": <GroupBias[:1]>nothing,
        "HistoryRow": <HistoryRow[:1]>nothing,
        "InputSource": <InputSource[:1]>nothing,
        "Measured": <Measured[:1]>nothing,
        "Output": <Output[:1]>nothing,
        "Place": <Place[:1]>nothing,
        "RuleEnd": <RuleEnd[:1]>nothing,
        "Run": <Run[:1]>nothing,
        "Sample": <Sample[:1]>nothing,
        "Statistics": <Statistics[:1]>nothing,
        "Term": <Term[:1]>nothing,
    }
