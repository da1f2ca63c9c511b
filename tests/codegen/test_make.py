"""From an edit to a result, through make, on the GPU or the simulator."""

import shutil
import unittest

from checkout import ONE, TWO, MakeTest, replace_in, run


class Make(MakeTest):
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
        self.fails(self.make("demo", "EXAMPLE=porbe"), "expected one of: probe")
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

    @unittest.skipUnless(shutil.which("ptxas"), "needs ptxas")
    def test_cubins_are_embedded_on_request_and_follow_an_edit(self):
        library, cubin = self.root / "build/libptxelem.a", self.root / "build/gen/cubins/sm_80/map/fma_f32_flat.cubin"

        def with_cubins():
            listing = self.succeeds(run(self.root / "build/ptxelem-info", "list")).stdout
            return [line.split()[2] for line in listing.splitlines() if "+cubin" in line]

        self.succeeds(self.make("AOT=1"))
        self.assertEqual(len(with_cubins()), 4)
        first = cubin.read_bytes()
        self.assertIn(first, library.read_bytes())

        replace_in(self.file, ONE, TWO)
        self.succeeds(self.make("AOT=*_flat"))
        self.assertEqual(with_cubins(), ["fma_f32_flat"])
        self.assertNotIn(first, library.read_bytes())
        self.assertIn(cubin.read_bytes(), library.read_bytes())
        self.assertEqual(self.result("AOT=*_flat").stdout, "14")

        self.fails(self.make("AOT=yes"), "AOT has 'yes', which matches no family or kernel")
        self.assertIn("there is no absent", self.succeeds(self.make("AOT=1", "PTXAS=absent")).stderr)
        self.assertEqual(with_cubins(), [])
