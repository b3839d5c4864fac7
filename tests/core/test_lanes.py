import numba
import numpy as np
import pytest

from ibl_nb.core.lanes import LANE_BYTES, full_width


@pytest.mark.skipif(
    LANE_BYTES < 128 or bool(numba.config.CPU_NAME or numba.config.BOUNDSCHECK),
    reason="needs 64-byte registers, and numba's default settings",
)
def test_full_width_fills_the_widest_registers():
    @numba.njit
    def square(values):
        full_width()
        for i in range(len(values)):
            values[i] *= values[i]

    square(values := np.arange(100.0))
    assert np.array_equal(values, np.arange(100.0) ** 2)
    assert "zmm" in square.inspect_asm(square.signatures[0])
