"""From an edit to a result, through make, on the GPU or the simulator."""

import shlex
import shutil
import sys

from checkout import ONE, ROOT, TWO, CheckoutTest, replace_in, run

PROBE = """
#include <ptxelem.h>
#include <stdio.h>

int main(void)
{
    float result = 0;
    ptxelem_tensor y = ptxelem_vector(NULL, PTXELEM_F32, 1, 1), x = ptxelem_real(3);
    if (ptxelem_malloc(&y.data, sizeof result, 0) || ptxelem_fma(&y, &x, &x, &x, NULL) ||
        ptxelem_memcpy(&result, y.data, sizeof result, NULL))
        return puts(ptxelem_last_error()->message), 1;
    printf("%g", result);
}
"""


class Make(CheckoutTest):
    def setUp(self):
        super().setUp()
        for folder in ("mk", "include", "loader/core", "loader/tensor", "loader/map"):
            shutil.copytree(ROOT / folder, self.root / folder)
        for folder in ("examples", "scripts", "tests"):
            (self.root / folder).mkdir()
        shutil.copy(ROOT / "Makefile", self.root)
        (self.root / "examples/probe.c").write_text(PROBE)

    def make(self, *arguments):
        return run("make", "CFLAGS=-O0", "SM=80", f"PYTHON={shlex.quote(sys.executable)}", *arguments, cwd=self.root)

    def result(self):
        self.succeeds(self.make("build/examples/probe"))
        return run(self.root / "build/examples/probe")

    def test_editing_a_constant_changes_the_result(self):
        self.assertEqual(self.result().stdout, "13")
        self.assertEqual(self.make("-s", "build/examples/probe").stdout, "")
        replace_in(self.file, ONE, TWO)
        self.assertEqual(self.result().stdout, "14")

        text = self.file.read_text()
        line = text[: text.index("add.rn.f32")].count("\n") + 1
        self.file.write_text(text.replace("add.rn.f32", "ad.rn.f32", 1))
        self.fails(self.result(), "ptx/sm_80/map/fma_f32_flat.ptx did not load", f"line {line}")

        self.assertIn("ptx/backup/", self.succeeds(self.make("ptx-reset")).stdout)
        self.assertEqual(self.result().stdout, "13")

    def test_bad_variables_are_messages(self):
        self.fails(self.make("SM=75"), "SM has '75', which is not a target")
        self.fails(self.make("test", "SUITES=mpa"), "SUITES has mpa")
        self.fails(self.make("clean", "BUILD=."), "expected a folder of its own")

    def test_clean_keeps_what_was_fetched_and_edited(self):
        (self.root / "build/deps").mkdir()
        self.succeeds(self.make("clean"))
        self.assertEqual([path.name for path in (self.root / "build").iterdir()], ["deps"])
        self.assertTrue(self.file.exists())

    def test_clean_comes_before_the_other_goals(self):
        (self.root / "build/old").touch()
        self.succeeds(self.make("clean", "build/gen/fma.o"))
        self.assertEqual([(self.root / "build" / name).exists() for name in ("old", "gen/fma.o")], [False, True])
