"""What becomes of the files in ptx/ as the user edits them and the generator changes."""

import shutil

from checkout import FOUR, ONE, TWO, CheckoutTest, python, replace_in


class Editing(CheckoutTest):
    def test_a_second_run_touches_nothing(self):
        def times():
            return {path: path.stat().st_mtime_ns for path in self.root.glob("[bp]*/**/*.*")}

        before = times()
        self.assertIn(self.file, before)
        self.assertEqual(self.succeeds(self.generate()).stderr, "")
        self.assertEqual(times(), before)

    def test_an_edit_is_kept_and_embedded_even_after_a_clean(self):
        replace_in(self.file, ONE, TWO)
        edited = self.file.read_bytes()
        for _ in range(2):
            self.assertEqual(self.succeeds(self.generate()).stderr, "")
            self.assertEqual(self.file.read_bytes(), edited)
            self.assertIn(TWO, self.embedded())
            shutil.rmtree(self.root / "build")

    def test_a_file_without_its_first_line_counts_as_edited(self):
        edited = self.original.split(b"\n", 1)[1].replace(ONE.encode(), TWO.encode())
        self.file.write_bytes(edited)
        self.succeeds(self.generate())
        self.assertEqual(self.file.read_bytes(), edited)
        self.assertIn(TWO, self.embedded())

    def test_an_edit_saved_on_windows_is_embedded_as_plain_text(self):
        text = self.original.decode().replace(ONE + ";", TWO + "; // d\xe9j\xe0 vu")
        self.file.write_bytes(text.encode())
        self.succeeds(self.generate())
        expected = self.embedded()
        for encoding in ("utf-8-sig", "cp1252"):
            edited = text.replace("\n", "\r\n").encode(encoding)
            self.file.write_bytes(edited)
            self.assertEqual(self.succeeds(self.generate()).stderr, "")
            self.assertEqual(self.embedded(), expected)
            self.assertEqual(self.file.read_bytes(), edited)

    def test_line_endings_alone_are_not_an_edit(self):
        self.file.write_bytes(b"\xef\xbb\xbf" + self.original.replace(b"\n", b"\r\n"))
        replace_in(self.macro, ONE, FOUR)
        self.assertEqual(self.succeeds(self.generate()).stderr, "")
        self.assertIn(FOUR, self.file.read_text())

    def test_non_ascii_code_is_refused_at_its_line(self):
        line = self.original[: self.original.index(ONE.encode())].count(b"\n") + 1
        replace_in(self.file, ONE, "\N{MINUS SIGN}1.0")
        self.fails(self.generate(), f"fma_f32_flat.ptx:{line}: PTX must be plain ASCII")

    def test_a_deleted_file_is_restored(self):
        replace_in(self.file, ONE, TWO)
        self.succeeds(self.generate())
        self.file.unlink()
        self.succeeds(self.generate())
        self.assertEqual(self.file.read_bytes(), self.original)
        self.assertNotIn(TWO, self.embedded())

    def test_a_changed_template_warns_of_an_edited_file_on_every_run(self):
        replace_in(self.file, ONE, TWO)
        replace_in(self.macro, ONE, FOUR)
        for _ in range(2):
            self.assertRegex(
                self.succeeds(self.generate()).stderr, r"^warning: \S+flat.ptx is edited, and its template"
            )
        self.assertIn(TWO, self.embedded())
        self.assertIn(FOUR, self.file.with_name("fma_f32_strided.ptx").read_text())

    def test_changed_parameters_stop_the_build_of_an_edited_file(self):
        replace_in(self.file, ONE, TWO)
        replace_in(self.catalog, '"a b c"', '"a b c", "scale"')
        replace_in(self.macro, "a, b, c)", "a, b, c, scale)")
        self.fails(self.generate(), "fma_f32_flat.ptx is edited", "parameters or launch shape", "make ptx-reset")
        self.assertIn(TWO, self.file.read_text())

    def test_an_edit_may_not_change_how_the_kernel_is_called(self):
        for old, new in ((".reqntid ", ".reqntid 1"), ("shares[16]", "shares[20]"), (".entry fma", ".entry mine")):
            self.file.write_bytes(self.original)
            replace_in(self.file, old, new)
            self.fails(self.generate(), "fma_f32_flat.ptx: the entry's name, parameters or .reqntid differ")

    def test_reset_keeps_every_backup(self):
        for constant in (TWO, FOUR):
            replace_in(self.file, ONE, constant)
            said = self.succeeds(python("-m", "codegen", "reset", cwd=self.root)).stdout
            backup = self.root / said.split()[-1]
            self.assertEqual([path.name for path in backup.rglob("*.ptx")], [self.file.name])
            self.assertIn(constant, (backup / "sm_80/map" / self.file.name).read_text())
            self.succeeds(self.generate())
            self.assertEqual(self.file.read_bytes(), self.original)
        self.assertEqual(len(list(self.root.glob("ptx/backup/*"))), 2)

    def test_stale_files_go_unless_they_are_edited(self):
        stale, mine = self.file.with_name("stale.ptx"), self.file.with_name("mine.ptx")
        stale.write_bytes(self.original)
        mine.write_bytes(self.original + b"// mine\n")
        self.assertIn("mine.ptx is not a kernel of the catalog", self.succeeds(self.generate()).stderr)
        self.assertEqual((stale.exists(), mine.exists()), (False, True))

    def test_another_target_leaves_an_edit_alone(self):
        replace_in(self.file, ONE, TWO)
        self.succeeds(self.generate("sm_120"))
        self.assertIn(".version 8.7\n.target sm_120\n", self.embedded())
        self.assertNotIn(TWO, self.embedded())
        self.succeeds(self.generate())
        self.assertIn(TWO, self.embedded())

    def test_mistakes_in_a_macro_are_messages(self):
        mistakes = [
            ("add.rn", "// \N{GREEK SMALL LETTER PI}\nadd.rn", "PTX must be ASCII"),
            ("add.rn", ".reg .u32 %y_ptr;\nadd.rn", "%y_ptr is declared again"),
            ("macro fma", "macro fmma", "needs a macro named fma"),
            ("{{ c }}", "{{ d }}", "toy.ptx.j2:3: 'd' is undefined"),
            ("{{ c }}", "{{ c }", "toy.ptx.j2:3: unexpected '}'"),
            ("# macro", '# import "gone.ptx.j2" as gone\n# macro', "there is no template gone.ptx.j2"),
        ]
        good = self.macro.read_text()
        for old, new, message in mistakes:
            self.macro.write_text(good.replace(old, new), encoding="utf-8")
            self.fails(self.generate(), message)
