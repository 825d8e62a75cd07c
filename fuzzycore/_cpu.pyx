"""Which instructions this processor and its operating system support."""

cdef extern from *:
    """
    #if defined(__x86_64__)
    #define FZ_AVX2 (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    #define FZ_AVX512 (FZ_AVX2 && __builtin_cpu_supports("avx512f") \\
        && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
    #elif defined(_M_X64)
    #include <windows.h>
    #define FZ_AVX2 IsProcessorFeaturePresent(40)
    #define FZ_AVX512 IsProcessorFeaturePresent(41)
    #else
    #define FZ_AVX2 0
    #define FZ_AVX512 0
    #endif
    """
    const bint FZ_AVX2
    const bint FZ_AVX512


def supported():
    """The variants that can run here, fastest first."""
    return ["avx512"] * bool(FZ_AVX512) + ["avx2"] * bool(FZ_AVX2) + ["baseline"]
