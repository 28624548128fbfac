"""The C unit tests, built with AddressSanitizer and UndefinedBehaviorSanitizer."""

import cases
import pytest

SUITES = sorted(source.stem for source in (cases.ROOT / "tests" / "unit").glob("test_*.c"))


@pytest.mark.parametrize("suite", SUITES)
def test_suite(suite, tmp_path):
    program = cases.BUILD / "asan" / "tests" / "unit" / suite
    done = cases.run([program], cases.ROOT, {"HETMAP_HOME": tmp_path})
    assert done.returncode == 0, done.stdout + done.stderr
    assert "PASSED" in done.stderr
