"""Tests of the generator and the build. `make test SUITES=codegen` runs them; CK_RUN_CASE picks by name."""

import os
import sys
import unittest
from pathlib import Path

loader = unittest.TestLoader()
if only := os.environ.get("CK_RUN_CASE"):
    loader.testNamePatterns = [f"*.test_{only}"]
here = Path(__file__).parent
result = unittest.TestResult()
loader.discover(str(here), top_level_dir=str(here)).run(result)

problems = result.failures + result.errors
for test, trace in problems:
    print(f"{test} failed:\n{trace}")
for test, reason in result.skipped:
    print(f"skipped {test}: {reason}")
failed = len({getattr(test, "test_case", test).id() for test, _ in problems})  # several subtests are one test
print(
    f"{max(0, result.testsRun - failed - len(result.skipped))} passed, {failed} failed, {len(result.skipped)} skipped"
)
sys.exit(not result.wasSuccessful())
