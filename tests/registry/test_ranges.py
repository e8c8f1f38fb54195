import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from witbox_registry.errors import WitboxError
from witbox_registry.names import Digest, Name, Version
from witbox_registry.ranges import Range

quickly = settings(derandomize=True, max_examples=150, deadline=None, database=None)
versions = st.builds(Version, st.integers(0, 2), st.integers(0, 2), st.integers(0, 2))


@pytest.mark.parametrize(
    ("text", "inside", "outside"),
    [
        ("1.2.3", "1.2.3 1.9.0", "1.2.2 2.0.0 1.3.0-rc.1"),
        ("^0.2.3", "0.2.3 0.2.9", "0.2.2 0.3.0"),
        ("^0.0.3", "0.0.3", "0.0.4"),
        ("^0.0", "0.0.0 0.0.9", "0.1.0"),
        ("0", "0.0.1 0.9.0", "1.0.0"),
        ("~1.2.3", "1.2.3 1.2.9", "1.2.2 1.3.0"),
        ("~1", "1.0.0 1.9.0", "2.0.0"),
        ("1.2.*", "1.2.0 1.2.9", "1.3.0"),
        ("*", "0.0.0 9.9.9", "1.0.0-rc.1"),
        ("=1.2", "1.2.0 1.2.9", "1.3.0"),
        (">1.2", "1.3.0", "1.2.9"),
        ("<=1.2", "1.2.9", "1.3.0"),
        (" >= 1.2 , < 3 ", "1.2.0 2.9.9", "1.1.9 3.0.0"),
        ("^1.0.0-rc.2", "1.0.0-rc.2 1.0.0-rc.10 1.0.0 1.1.0", "1.0.0-rc.1 1.1.0-rc.3"),
    ],
)
def test_what_a_range_allows(text, inside, outside):
    allowed = Range.parse(text)
    everything = f"{inside} {outside}".split()
    assert [version for version in everything if Version.parse(version) in allowed] == inside.split()


@pytest.mark.parametrize(
    "text", ["", "1,", "^", "01", "1.*.3", "1.2.3.4", "1-rc", ">*", "1 || 2", "v1", "1" * 999]
)
def test_a_malformed_range_is_refused(text):
    with pytest.raises(WitboxError, match="not a version range"):
        Range.parse(text)


@quickly
@given(versions, versions)
def test_a_caret_means_standing_in(wanted, offered):
    assert (offered in Range.compatible_with(wanted)) == offered.stands_in_for(wanted)


@pytest.mark.parametrize("kind", [Name, Version, Range, Digest])
@quickly
@given(st.text("a1A0.:-+^*,x \n\u0661", max_size=9))
def test_text_is_refused_or_read_back_the_same(kind, text):
    try:
        value = kind.parse(text)
    except WitboxError:
        return
    assert str(value) == text.strip() and kind.parse(str(value)) == value
