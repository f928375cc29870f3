import random

import pytest

from tests.recovery.properties import CHECKS


@pytest.mark.parametrize("check", CHECKS)
def test_property_holds(check):
    for seed in range(300):
        try:
            check(random.Random(seed))
        except Exception as error:
            raise AssertionError(f"{check.__name__} fails with seed {seed}") from error
