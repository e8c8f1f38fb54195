import pytest

from support.conformance import require_score

BARS = {"bash": 98, "commands": 95, "awk": 99, "jq": 97, "oneliners": 98, "reports": 100, "faults": 100}


@pytest.mark.parametrize("suite", BARS)
def test_suite_reaches_its_bar(suite, conformance):
    require_score(conformance, suite, BARS[suite])
