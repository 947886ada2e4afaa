import pytest

from program_pairs import EDITS, check_pair


@pytest.mark.parametrize("seed", range(2 * len(EDITS), 200))
def test_the_verdict_and_the_lines_are_right(user, seed):
    """The quick tests have the seeds below these."""
    check_pair(user, seed)
