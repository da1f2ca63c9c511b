"""The examples, each of which checks its own result, and ptxelem-info."""

import ctypes
import os
import runpy
import shlex
import sys
import unittest
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

from tests.codegen.checkout import BUILD, ROOT, SYSTEM_LIBS, FolderTest, python, run

CUDA_HOME = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
DLPACK_FLAGS = shlex.split(os.environ.get("DLPACK_FLAGS", ""))
HAS_DLPACK = Path(ROOT, DLPACK_FLAGS[-1] if DLPACK_FLAGS else "/usr/include", "dlpack/dlpack.h").exists()


def info(*arguments):
    return run(BUILD / "ptxelem-info", *arguments)


class Programs(FolderTest):
    def example(self, name, **variables):
        return run(BUILD / "examples" / name, **variables)

    def link(self, *arguments):
        return run("cc", "-Iinclude", *arguments, BUILD / "libptxelem.a", *SYSTEM_LIBS, "-o", self.root / "program")

    def test_addcmul(self):
        self.assertIn(" 0 wrong", self.succeeds(self.example("addcmul")).stdout)

    def test_classifier(self):
        self.assertIn("plain steps give the same bits", self.succeeds(self.example("classifier")).stdout)

    @unittest.skipUnless((CUDA_HOME / "include/nccl.h").exists(), "needs nccl.h in CUDA_HOME")
    def test_classifier_compiles_with_nccl(self):
        flags = ["-DWITH_NCCL", "-Wall", "-Werror", "-fsyntax-only", "-Iinclude", f"-isystem{CUDA_HOME}/include"]
        self.succeeds(run("cc", *flags, "examples/classifier.c"))

    def test_conjugate_gradients(self):
        self.assertIn("with b = 0: |b - a*x| = 0\n", self.succeeds(self.example("conjugate_gradients")).stdout)

    def test_adamw_says_what_its_build_lacks(self):
        if "adamw" in info("list").stdout:
            self.skipTest("needs a build without examples/ops")
        self.fails(self.example("adamw"), 'there is no operation "adamw"; this build has')

    def test_torch_example_makes_views_and_options_that_the_library_reads(self):
        """With stand-ins for PyTorch, so that it runs everywhere."""
        stream = ctypes.c_void_p()
        cuda = SimpleNamespace(current_stream=lambda: SimpleNamespace(cuda_stream=stream.value))
        with mock.patch.dict(sys.modules, torch=SimpleNamespace(cuda=cuda)):
            example = runpy.run_path(str(ROOT / "examples/torch_ctypes.py"))
        types = {"options": "Options", "tensor": "View"}
        sizes = [f"sizeof(ptxelem_{name}) == {ctypes.sizeof(example[twin])}" for name, twin in types.items()]
        (self.root / "sizes.c").write_text(f'#include <ptxelem.h>\n_Static_assert({" && ".join(sizes)}, "");')
        self.succeeds(run("cc", "-Iinclude", "-fsyntax-only", self.root / "sizes.c"))

        ptxelem = example["Ptxelem"](str(BUILD / "libptxelem.so"))
        library, memory, size = ptxelem.library, ctypes.c_void_p(), ctypes.c_size_t(48)
        values = (ctypes.c_float * 12)(*range(12))
        self.assertEqual(library.ptxelem_stream_create(ctypes.byref(stream), 0), 0)
        self.assertEqual(library.ptxelem_malloc(ctypes.byref(memory), size, 0), 0)
        self.assertEqual(library.ptxelem_memcpy(memory, values, size, stream), 0)

        def tensor(offset, strides, dtype="float32"):
            answers = {"data_ptr": memory.value + offset, "stride": strides, "is_conj": False, "is_neg": False}
            methods = {name: mock.Mock(return_value=answer) for name, answer in answers.items()}
            return SimpleNamespace(dtype=f"torch.{dtype}", shape=(2, 3), **methods)

        ptxelem("addcmul", tensor(0, (1, 2)), tensor(24, (3, 1)), 2, 50.0, None)
        self.assertEqual(library.ptxelem_memcpy(values, memory, size, stream), 0)
        self.assertEqual(values[:6], [106, 109, 107, 110, 108, 111])
        with self.assertRaisesRegex(RuntimeError, r"^negate: y has type u16"):
            ptxelem("negate", tensor(0, (3, 1), "uint16"), tensor(0, (3, 1), "uint16"))

    def test_torch_example_with_pytorch(self):
        if python("-c", "import torch; assert torch.cuda.is_available()").returncode:
            self.skipTest("needs a GPU and PyTorch")
        self.succeeds(python("examples/torch_ctypes.py", BUILD / "libptxelem.so"))

    @unittest.skipUnless(HAS_DLPACK, "needs dlpack/dlpack.h")
    def test_dlpack_tensors_become_views(self):
        self.succeeds(self.link(*DLPACK_FLAGS, "tests/usage/programs/dlpack.c"))
        self.succeeds(run(self.root / "program"))

    def test_a_program_has_only_the_kernels_that_it_calls(self):
        self.succeeds(self.link("tests/usage/programs/preload.c"))
        self.fails(run(self.root / "program", "softmax"), 'matches "softmax"; this program has map\n')
        loaded = self.succeeds(run(self.root / "program", "*_f32_flat", PTXELEM_LOG_LEVEL="info")).stderr
        self.assertEqual(loaded.count("loaded ptx/"), 1)

    def test_info_lists_the_device_and_every_kernel(self):
        self.assertRegex(self.succeeds(info()).stdout, r"device 0: .*compute capability \d")
        rows = [line.split() for line in self.succeeds(info("list")).stdout.splitlines()]
        files = {f"ptx/{target}/{family}/{name}.ptx" for family, target, name, *_ in rows}
        self.assertEqual(files, set((BUILD / "gen/ptx_files.txt").read_text().split()))

    def test_info_prints_ptx_that_can_be_edited_and_tried_without_relinking(self):
        plain = self.succeeds(self.example("addcmul")).stdout
        _, target, family, name = Path(plain.split("from ")[1].split()[0]).parts
        text = self.succeeds(info("ptx", name.removesuffix(".ptx"), target)).stdout
        (self.root / target / family).mkdir(parents=True)
        (self.root / target / family / name).write_text(text.replace("@%_scales_b mul", "@%_scales_b add"))
        result = self.example("addcmul", PTXELEM_PTX_DIR=self.root)
        self.fails(result, f"from {self.root}/{target}", " wrong")

    def test_info_says_what_it_does_not_know(self):
        self.fails(info("ptx", "nothing"), 'no kernel or family matches "nothing"')
        self.fails(info("ptx", "map"), "there is no kernel map for any target")
        self.fails(info("ptx", "fma_f32_flat", "sm_7"), "there is no kernel fma_f32_flat for sm_7")
        self.fails(info("frobnicate"), "usage:")
