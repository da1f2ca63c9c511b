"""A throwaway copy of the project, in a path with spaces, whose catalog has one operation in one type."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("TESTED_BUILD", "build")  # of the whole library
SYSTEM_LIBS = ("-ldl", "-lpthread", "-lm")

CATALOG = """
from functools import cache
from ..dtypes import F32
from . import custom
from .map import variants
from .map.op import Op

@cache
def families():
    built_in = [variants.family([Op("fma", "y = a*b + c + 1", "toy", "a b c", types=[F32])])]
    return [*built_in, custom.family(built_in)]
"""

MACRO = """
# macro fma(t, y, a, b, c)
fma.rn.f32 {{ y }}, {{ a }}, {{ b }}, {{ c }};
add.rn.f32 {{ y }}, {{ y }}, 0f3F800000;
# endmacro
"""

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
    return 0;
}
"""

ONE, TWO, FOUR = "0f3F800000", "0f40000000", "0f40800000"


def replace_in(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text, f"{old!r} is not in {path}"
    path.write_text(text.replace(old, new), encoding="utf-8")


def run(*command, cwd=ROOT, **variables):
    """Runs without the settings that the make above us hands down."""
    handed_down = {"MAKEFLAGS", "MFLAGS", "MAKELEVEL", "SM", "BUILD", "SUITES", "DEPS", "SIMULATOR"}
    handed_down |= {"AOT", "OPS", "PTXELEM_OPS", "PREFIX", "DESTDIR"}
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

    def generate(self, sm="80", **variables):
        return python("-m", "codegen", "generate", "--sm", sm, cwd=self.root, **variables)

    def embedded(self):
        return (self.root / "build/gen/fma.lines").read_bytes().decode("latin-1")


class MakeTest(CheckoutTest):
    """Has what make needs too, and an example that prints fma(3, 3, 3)."""

    def setUp(self):
        super().setUp()
        for folder in ("mk", "include", "loader/core", "loader/tensor", "loader/map", "loader/custom"):
            shutil.copytree(ROOT / folder, self.root / folder)
        for folder in ("examples", "scripts", "tests"):
            (self.root / folder).mkdir()
        for file in ("Makefile", ".gitignore", "scripts/info.c", "scripts/install.sh"):
            shutil.copy(ROOT / file, self.root / file)
        (self.root / "examples/probe.c").write_text(PROBE)

    def make(self, *arguments, cwd=None, sm="80"):
        """The linker drops the parts of the loader that refer to operations which this catalog lacks."""
        settings = [
            "CFLAGS=-O0",
            "LDFLAGS=-Wl,--gc-sections",
            f"PYTHON={shlex.quote(sys.executable)}",
            *([f"SM={sm}"] if sm else []),
        ]
        return run("make", *settings, *arguments, cwd=cwd or self.root)

    def result(self, *arguments, example="probe"):
        self.succeeds(self.make(f"build/examples/{example}", *arguments))
        return run(self.root / "build/examples" / example)
