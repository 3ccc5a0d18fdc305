import pytest

from tests.levels import scenarios  # noqa: F401  (registers them)
from tests.levels.running import SCENARIOS, run


@pytest.mark.slow
@pytest.mark.parametrize("name", SCENARIOS)
def test_claims_hold_their_level(name):
    failed = [(t.claim, t.held, t.offered) for t in run(name, trials=200) if not t.passes]
    assert failed == []
