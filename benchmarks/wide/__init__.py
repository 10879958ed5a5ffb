"""Every method at every size: through the library, in a sweep and as a command."""

ONE_THREAD = dict.fromkeys(
    (f"{name}_NUM_THREADS" for name in ("OMP", "OPENBLAS", "MKL", "NUMBA")), "1"
) | {"OPENCV_FOR_THREADS_NUM": "1"}
