"""A throwaway copy of the project, in a path with spaces, whose catalog has one operation in one type."""

import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

CATALOG = """
from functools import cache
from ..dtypes import F32
from .map import variants
from .map.op import Op

@cache
def families():
    return [variants.family([Op("fma", "y = a*b + c + 1", "toy", "a b c", types=[F32])])]
"""

MACRO = """
# macro fma(t, y, a, b, c)
fma.rn.f32 {{ y }}, {{ a }}, {{ b }}, {{ c }};
add.rn.f32 {{ y }}, {{ y }}, 0f3F800000;
# endmacro
"""

ONE, TWO, FOUR = "0f3F800000", "0f40000000", "0f40800000"


def replace_in(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text, f"{old!r} is not in {path}"
    path.write_text(text.replace(old, new), encoding="utf-8")


def run(*command, cwd=ROOT, **variables):
    """Runs without the settings that the make above us hands down."""
    handed_down = {"MAKEFLAGS", "MFLAGS", "MAKELEVEL", "SM", "BUILD", "SUITES", "DEPS", "SIMULATOR"}
    environment = {name: value for name, value in os.environ.items() if name not in handed_down} | variables
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, check=False)


def python(*arguments, **options):
    return run(sys.executable, *arguments, **options)


@cache
def _generated_once():
    folder = tempfile.TemporaryDirectory()
    root = Path(folder.name)
    shutil.copytree(ROOT / "codegen", root / "codegen")
    (root / "codegen/catalog/__init__.py").write_text(CATALOG)
    (root / "codegen/templates/map/ops/toy.ptx.j2").write_text(MACRO)
    result = python("-m", "codegen", "generate", "--sm", "80", cwd=root)
    assert result.returncode == 0, result.stderr
    return folder


class FolderTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="a path with spaces ")
        self.addCleanup(folder.cleanup)
        self.root = Path(folder.name)

    def succeeds(self, result):
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result

    def fails(self, result, *texts):
        self.assertNotEqual(result.returncode, 0, result.stdout + result.stderr)
        self.assertNotIn("Traceback", result.stderr)
        for text in texts:
            self.assertIn(text, result.stdout + result.stderr)


class CheckoutTest(FolderTest):
    """Starts with the files for sm_80 generated."""

    def setUp(self):
        super().setUp()
        shutil.copytree(_generated_once().name, self.root, dirs_exist_ok=True)
        self.file = self.root / "ptx/sm_80/map/fma_f32_flat.ptx"
        self.macro = self.root / "codegen/templates/map/ops/toy.ptx.j2"
        self.catalog = self.root / "codegen/catalog/__init__.py"
        self.original = self.file.read_bytes()

    def generate(self, sm="80"):
        return python("-m", "codegen", "generate", "--sm", sm, cwd=self.root)

    def embedded(self):
        return (self.root / "build/gen/fma.lines").read_bytes().decode("latin-1")
