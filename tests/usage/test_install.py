"""The installed library, found in each way that the manual gives."""

import os
import re
import shlex
import shutil
import unittest

from tests.codegen.checkout import BUILD, PROBE, ROOT, FolderTest, run

VERSION = re.search(r'PTXELEM_VERSION "(.*)"', (ROOT / "include/ptxelem/library.h").read_text())[1]

CMAKE_PROJECT = """
cmake_minimum_required(VERSION 3.13)
project(probe C)
find_package(ptxelem 99 QUIET)
if(ptxelem_FOUND)
  message(FATAL_ERROR "found a version that does not exist")
endif()
find_package(ptxelem VERSION REQUIRED)
add_executable(shared probe.c)
target_link_libraries(shared ptxelem::ptxelem)
add_executable(static probe.c)
target_link_libraries(static ptxelem::static)
"""


def make(*arguments):
    """Without the generator or a rebuild, whatever settings the build was made with."""
    return run("make", "--old-file=all", "--old-file=generate", f"BUILD={os.path.relpath(BUILD, ROOT)}", *arguments)


class Install(FolderTest):
    def install(self):
        prefix = self.root / "the user's prefix"
        self.succeeds(make("install", f"PREFIX={prefix}"))
        return prefix

    def files(self):
        return sorted(str(path.relative_to(self.root)) for path in self.root.rglob("*") if not path.is_dir())

    def test_destdir_takes_everything_and_uninstall_leaves_only_what_was_there(self):
        settings = [f"DESTDIR={self.root}", "PREFIX=/opt/p", "LIBDIR=/opt/p/lib64"]
        (self.root / "opt/p/lib64").mkdir(parents=True)
        (self.root / "opt/p/lib64/libother.so").touch()
        self.succeeds(make("install", *settings))
        self.assertIn(f"opt/p/lib64/libptxelem.so.{VERSION}", self.files())
        self.assertIn("libdir=/opt/p/lib64\n", (self.root / "opt/p/lib64/pkgconfig/ptxelem.pc").read_text())
        self.assertIn(f"ptxelem {VERSION}\n", self.succeeds(run(self.root / "opt/p/bin/ptxelem-info")).stdout)
        self.succeeds(make("uninstall", *settings))
        self.assertEqual(self.files(), ["opt/p/lib64/libother.so"])

    def test_a_prefix_that_cannot_work_is_a_message(self):
        self.fails(make("install", f"DESTDIR={self.root}/", "PREFIX=here"), "here/bin is not an absolute path")
        self.fails(make("install", f"PREFIX={self.root}/a;b"), "would misread")
        self.assertEqual(self.files(), [])

    @unittest.skipUnless(shutil.which("pkg-config"), "needs pkg-config")
    def test_the_readme_s_program_builds_with_pkg_config(self):
        prefix = self.install()
        (self.root / "readme.c").write_text(re.search(r"```c\n(.*?)```", (ROOT / "README.md").read_text(), re.S)[1])
        found = self.succeeds(
            run("pkg-config", "--cflags", "--libs", "ptxelem", PKG_CONFIG_PATH=prefix / "lib/pkgconfig")
        )
        self.succeeds(run("cc", "readme.c", *shlex.split(found.stdout), f"-Wl,-rpath,{prefix}/lib", cwd=self.root))
        (prefix / "lib/libptxelem.so").unlink()  # a program needs only the versioned name
        self.assertEqual(run(self.root / "a.out").stdout, "0 2 6\n")

    @unittest.skipUnless(shutil.which("cmake"), "needs CMake")
    def test_cmake_finds_both_libraries_after_a_move(self):
        prefix = self.install().rename(self.root / "moved here")
        (self.root / "probe.c").write_text(PROBE)
        (self.root / "CMakeLists.txt").write_text(CMAKE_PROJECT.replace("VERSION REQUIRED", f"{VERSION} REQUIRED"))
        self.succeeds(run("cmake", "-B", "out", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=self.root))
        self.succeeds(run("cmake", "--build", "out", cwd=self.root))
        self.assertEqual(run(self.root / "out/shared").stdout, "12")
        shutil.rmtree(prefix)
        self.assertEqual(run(self.root / "out/static").stdout, "12")

    def test_the_shared_library_exports_the_api_and_nothing_else(self):
        headers = "".join(path.read_text() for path in ROOT.glob("include/ptxelem/*.h"))
        declared = set(re.findall(r"^PTXELEM_API [^(]*\b(\w+)\(", headers, re.MULTILINE))
        symbols = self.succeeds(run("nm", "--dynamic", "--defined-only", BUILD / "libptxelem.so")).stdout
        exported = {line.split()[-1] for line in symbols.splitlines()}
        self.assertIn("ptxelem_addcmul", exported)
        self.assertEqual(exported, declared)
