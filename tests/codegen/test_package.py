"""From the sources as they are handed out to a program that runs. tests/usage installs the whole library."""

import shutil
import unittest

from checkout import PROBE, MakeTest, run


class Package(MakeTest):
    def git(self, *arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
        self.succeeds(run("git", *identity, *arguments, cwd=self.root))

    def programs_run_from(self, sources):
        prefix = self.root / f"from {sources.name}"
        self.succeeds(self.make(cwd=sources))
        self.succeeds(self.make("install", f"PREFIX={prefix}", cwd=sources, sm=None))
        shutil.rmtree(sources)
        self.assertNotIn("sm_90a", self.succeeds(run(prefix / "bin/ptxelem-info")).stdout)  # as built, with SM=80
        for compiler, source in (("cc", prefix / "program.c"), ("c++", prefix / "program.cpp")):
            source.write_text(PROBE)
            flags = [f"-I{prefix}/include", f"-L{prefix}/lib", "-lptxelem", f"-Wl,-rpath,{prefix}/lib"]
            self.succeeds(run(compiler, source, *flags, cwd=prefix))
            self.assertEqual(run(prefix / "a.out").stdout, "13")

    @unittest.skipUnless(shutil.which("git") and shutil.which("c++"), "needs git and a C++ compiler")
    def test_c_and_cpp_programs_run_from_the_tarball_and_from_a_clone(self):
        self.fails(self.make("dist"), "not a git checkout")
        self.git("init")
        self.git("add", ".")
        self.git("commit", "-m", "Start")
        tarball = self.root / self.succeeds(self.make("dist")).stdout.strip()
        self.succeeds(run("tar", "-xf", tarball, cwd=self.root))
        self.programs_run_from(self.root / tarball.name.removesuffix(".tar.gz"))

        self.git("clone", self.root.as_uri(), "a clone")
        self.programs_run_from(self.root / "a clone")
