"""Compiling leaves the garbage collector as it was found."""

import gc

import pytest
from numba import TypingError

from ibl_nb.core.compiled import jit


@pytest.mark.parametrize("enabled", [True, False])
def test_the_collector_is_left_as_found(enabled):
    @jit()
    def double(x):
        return 2 * x

    @jit()
    def quadruple(x):
        return double(double(x))

    (gc.enable if enabled else gc.disable)()
    try:
        assert quadruple(1.5) == 6 and gc.isenabled() == enabled
        with pytest.raises(TypingError):
            quadruple(None)
        assert gc.isenabled() == enabled
    finally:
        gc.enable()
