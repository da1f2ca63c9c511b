"""Runs the test_*.py files of the folder that it is given. CK_RUN_CASE picks a test by name."""

import os
import sys
import unittest

loader = unittest.TestLoader()
if only := os.environ.get("CK_RUN_CASE"):
    loader.testNamePatterns = [f"*.test_{only}"]
result = unittest.TestResult()
loader.discover(sys.argv[1]).run(result)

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
