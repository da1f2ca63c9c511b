import unittest

from codegen.errors import BuildError
from codegen.targets import Target, parse_targets


class Targets(unittest.TestCase):
    def test_sm_is_read_in_any_usual_form(self):
        forms = {
            "80 90a": "sm_90a sm_80",
            "80,90a": "sm_90a sm_80",
            ' "SM_90A; compute_80" ': "sm_90a sm_80",
            "8.0 9.0a 80": "sm_90a sm_80",
            "89": "sm_89",
            "120": "sm_120",
            "12.0 8.6": "sm_120 sm_86",
            "90 90a": "sm_90a sm_90",
        }
        for text, expected in forms.items():
            self.assertEqual(" ".join(map(str, parse_targets(text))), expected)

    def test_a_portable_target_is_always_kept(self):
        for text in ("90a", "sm_90a"):
            self.assertEqual(parse_targets(text), [Target(90, exact=True), Target(80)])

    def test_a_bad_target_is_named_with_the_choices(self):
        for word in ("75", "80a", "hopper", "9", "90aa", "-80"):
            with self.assertRaisesRegex(BuildError, f"'{word}'.*expected some of 80 86"):
                parse_targets(f"80 {word}")
        with self.assertRaisesRegex(BuildError, "SM is empty"):
            parse_targets(" ")

    def test_a_module_asks_for_the_lowest_version_that_compiles_it(self):
        cases = [
            (Target(80), "ret;", 70),
            (Target(80), "cvt.f32.bf16", 71),
            (Target(89), "ret;", 78),
            (Target(89), "cvt.rn.satfinite.e4m3x2.f32", 81),
            (Target(90, exact=True), "cvt.rn.satfinite.e4m3x2.f32", 80),
            (Target(120), "cvt.f32.bf16", 87),
        ]
        for target, code, version in cases:
            self.assertEqual(target.version_for(code), version)
