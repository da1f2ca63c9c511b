"""Operations of the user's own."""

import re
import shutil

from checkout import BUILD, ROOT, SYSTEM_LIBS, MakeTest, replace_in, run

ROWS = "from codegen.catalog.map.op import Op\nfrom codegen.dtypes import F32\n\nOPS = [ROW]\n"
GOOD_ROW = 'Op("twice", "y = 2*x", "mine", "x", types=[F32])'
MACRO = "# macro twice(t, y, x)\nadd.rn.{{ t }} {{ y }}, {{ x }}, {{ x }};\n# endmacro\n"


class Custom(MakeTest):
    def setUp(self):
        super().setUp()
        self.ops = self.root / "my ops"
        self.ops.mkdir()
        (self.ops / "mine.ptx.j2").write_text(MACRO)

    def generate_with(self, row):
        (self.ops / "ops.py").write_text(ROWS.replace("ROW", row))
        return self.generate(PTXELEM_OPS=str(self.ops))

    def test_the_example_is_right_in_every_type_and_layout(self):
        shutil.copytree(ROOT / "examples/ops", self.ops, dirs_exist_ok=True)
        self.succeeds(self.make("build/libptxelem.a", f"OPS={self.ops}"))
        source = ROOT / "tests/codegen/programs/adamw_layouts.c"
        self.succeeds(run("cc", source, "-Iinclude", "build/libptxelem.a", *SYSTEM_LIBS, cwd=self.root))
        kernels = self.succeeds(run(self.root / "a.out")).stdout.split()
        self.assertEqual(sorted(kernels), sorted(path.stem for path in self.root.glob("ptx/sm_80/custom/*")))
        self.assertEqual(len(kernels), 16)

        # The example calls other operations too, which only the whole library has.
        objects = ["build/loader/custom/custom.o", "build/gen/custom_adamw.o", BUILD / "libptxelem.a"]
        self.succeeds(run("cc", ROOT / "examples/adamw.c", "-Iinclude", *objects, *SYSTEM_LIBS, cwd=self.root))
        self.assertIn("the two ways differ by", self.succeeds(run(self.root / "a.out")).stdout)

    def test_the_manual_s_operation_generates(self):
        rows, macro = re.findall(r"```(?:python|ptx)\n(.*?)```", (ROOT / "docs/custom.md").read_text(), re.DOTALL)
        (self.ops / "ops.py").write_text(rows)
        (self.ops / "mine.ptx.j2").write_text(macro)
        self.succeeds(self.generate(PTXELEM_OPS=str(self.ops)))
        self.assertTrue((self.root / "ptx/sm_80/custom/swiglu_bf16_list.ptx").exists())

    def test_the_build_follows_the_folder(self):
        file = self.root / "ptx/sm_80/custom/twice_f32_flat.ptx"
        self.succeeds(self.generate_with(GOOD_ROW))
        self.succeeds(self.generate_with(GOOD_ROW.replace("2*x", "x + x")))
        self.assertIn("y = x + x", file.read_text())
        replace_in(self.ops / "mine.ptx.j2", "add.rn", "add.rz")
        self.succeeds(self.generate(PTXELEM_OPS=str(self.ops)))
        self.assertIn("add.rz", file.read_text())
        self.succeeds(self.generate())
        self.assertFalse(file.exists())

    def test_mistakes_are_messages(self):
        self.fails(self.generate(PTXELEM_OPS="nowhere"), "OPS is nowhere, which has no ops.py")
        mistakes = [
            ("Op(", "Opp(", "ops.py:4: NameError"),
            ("])", "]", "SyntaxError"),
            (GOOD_ROW, "3", "must set OPS to a list of Op rows"),
            ('"twice"', '"two words"', "'two words' is not a name"),
            ('"twice"', '"fma"', "another operation has that name"),
            (GOOD_ROW, f"{GOOD_ROW}, {GOOD_ROW}", "another operation has that name"),
            ('"twice"', '"thrice"', "needs a macro named thrice"),
            ('"mine"', '"yours"', "there is no template yours.ptx.j2"),
            ('"x"', '"y"', "y names two operands"),
            ('"x"', '"x z"', "takes not more than 3 argument"),
            ('"x"', '"x", "gain=big"', "could not convert string to float: 'big'"),
            ('"x"', repr(" ".join(f"x{n}" for n in range(16))), "17 operands; the limit is 16"),
            ('"x"', '"x:U"', "types must be pairs"),
            ('"x"', '"x:f16"', "has the type f16; expected U or mask"),
            ("[F32]", "[]", "it needs an output and a type"),
            ("[F32]", '["f32"]', "types must come from codegen.dtypes"),
        ]
        for old, new, message in mistakes:
            with self.subTest(new):
                self.fails(self.generate_with(GOOD_ROW.replace(old, new)), message)
