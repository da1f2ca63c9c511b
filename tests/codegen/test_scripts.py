"""The checks that CI relies on can fail."""

import shutil
import unittest

from checkout import ROOT, FolderTest, python, run

from scripts.chart import read_speedups

KERNEL = """
.version 7.0
.target sm_80
.address_size 64
.visible .entry k(.param .u64 p)
{
    .reg .u64 %a, %b;
    ld.param.u64 %a, [p];
    BODY
    st.global.u64 [%a], %a;
}
"""
USES_A_FRAME = """
    .local .align 8 .b8 frame[256];
    mov.u64 %b, frame;
    add.u64 %b, %b, %a;
    st.local.u64 [frame], %a;
    ld.local.u64 %a, [%b];
"""


class Scripts(FolderTest):
    def run_suites(self, **programs):
        for name, script in programs.items():
            (self.root / name).write_text(f"#!/bin/sh\n{script}\n")
            (self.root / name).chmod(0o755)
        return python("-m", "scripts.run_tests", "--device=sim", "--simulator=x", "--programs", self.root, *programs)

    def test_results_add_up(self):
        result = self.run_suites(a="echo 2 passed, 0 failed, 1 skipped", b="echo b: 3 passed, 0 failed, 0 skipped")
        self.assertTrue(self.succeeds(result).stdout.endswith("\n5 passed, 0 failed, 1 skipped\n"))

    def test_a_simulated_run_claims_no_gpu(self):
        good = "echo 1 passed, 0 failed, 0 skipped"
        self.assertNotIn("GPU", self.succeeds(self.run_suites(map=good, differential=good)).stdout)

    def test_a_suite_that_fails_in_any_way_fails_the_run(self):
        good = "echo 1 passed, 0 failed, 0 skipped"
        result = self.run_suites(
            a="echo 0 passed, 2 failed, 0 skipped", b="kill -9 $$", c="", d=f"{good}; exit 1", e=good
        )
        self.fails(result, "\n2 passed, 5 failed, 0 skipped\n")
        self.fails(self.run_suites(a="echo 0 passed, 0 failed, 0 skipped"), "no test ran")

    @unittest.skipUnless(shutil.which("ptxas"), "needs ptxas")
    def test_a_stack_frame_or_an_error_fails_the_kernel_check(self):
        file = self.root / "sm_80/map/k.ptx"
        file.parent.mkdir(parents=True)
        (self.root / "files").write_text(f"{file}\n")

        def check(body):
            file.write_text(KERNEL.replace("BODY", body))
            return python("-m", "scripts.check_kernels", "--cache", self.root / "cache", self.root / "files")

        self.succeeds(check(""))
        for _ in range(2):  # a failure is never cached
            self.fails(check(USES_A_FRAME), "256 bytes stack frame")
        self.fails(check("frobnicate.b32;"), "frobnicate")

    def test_the_size_check_holds_its_limits(self):
        (self.root / "examples").mkdir()
        for name in ("libptxelem.a", "libptxelem.so"):
            (self.root / name).touch()

        def check(kernels, example_bytes):
            (self.root / "files").write_text("ptx/sm_80/map/k.ptx\n" * kernels)
            (self.root / "examples/addcmul").write_bytes(bytes(example_bytes))
            return python("-m", "scripts.check_sizes", self.root / "files", self.root)

        self.succeeds(check(3000, 999_999))
        self.fails(check(4000, 1), "4,000 kernels OVER")
        self.fails(check(1, 1_000_001), "1,000,001 bytes   OVER")

    def test_the_chart_pairs_each_group_with_its_peers(self):
        rows = ["group case ours_us usual_us compile_us", "gemm a 2 3 ", "loss b 1 8 2", "loss c 2 1 "]
        (self.root / "h100.tsv").write_text("\n".join(rows).replace(" ", "\t"))
        expected = {"loss": {"eager PyTorch": [8, 0.5], "torch.compile": [2]}, "gemm": {"cuBLAS": [1.5]}}
        self.assertEqual(read_speedups(self.root / "h100.tsv"), expected)

    def test_a_fetch_that_fails_says_what_to_install_and_leaves_nothing(self):
        tools = self.root / "bin"
        tools.mkdir()
        (tools / "apt-get").write_text("#!/bin/sh\nexit 100\n")
        (tools / "apt-get").chmod(0o755)
        script = ROOT / "scripts/fetch-dependency.sh"
        result = run(script, "check", self.root / "deps/check", PATH=f"{tools}:/usr/bin:/bin")
        self.fails(result, "sudo apt-get install pkg-config check")
        self.assertEqual(list((self.root / "deps").iterdir()), [])
