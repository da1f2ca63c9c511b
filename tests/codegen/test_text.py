import struct
import unittest

from codegen.embed import LinePool
from codegen.errors import BuildError
from codegen.ptxtext import code_lines, lay_out
from codegen.targets import PORTABLE


class Text(unittest.TestCase):
    def test_a_register_may_not_shadow_another(self):
        with self.assertRaisesRegex(BuildError, "k: %_x is declared again"):
            lay_out("{\n.reg .f32 %a, %_x;\n{\n.reg .u32 %_x;\n}\n}", "k")

    def test_sibling_scopes_may_share_a_name_and_are_indented(self):
        scope = "    {\n        .reg .f32 %_x;\n    done:\n    }\n"
        expected = "{\n" + scope + scope + "}\n"
        self.assertEqual(lay_out(expected.replace("    ", ""), "k"), expected)

    def test_stripping_comments_keeps_line_numbers_and_strings(self):
        text = '// one\n  a; /* two\nthree */ b;\n\n.pragma "x//y"; // five'
        self.assertEqual(code_lines(text), ["", "a;", "b;", "", '.pragma "x//y";'])

    def test_packed_images_unpack_to_their_code(self):
        texts = [".version 8.0\n  ret; // end\n// griddepcontrol.wait", ".version 7.1\ngriddepcontrol.wait;\nret;"]
        pool = LinePool()
        images = [pool.add(text, PORTABLE, portable=True) for text in texts]
        blob = pool.pack()
        for text, image in zip(texts, images):
            numbers = struct.unpack_from(f"<{image.line_count}H", blob, 4 * len(pool.distinct) + 2 * image.first_line)
            starts = [struct.unpack_from("<I", blob, 4 * number)[0] for number in numbers]
            self.assertEqual([blob[start:].split(b"\n")[0].decode() for start in starts], code_lines(text))
        self.assertEqual([(image.ptx_version, image.waits) for image in images], [(80, False), (71, True)])
        self.assertEqual(blob.count(b"ret;"), 1)

    def test_a_unit_has_no_more_distinct_lines_than_can_be_numbered(self):
        pool = LinePool()
        pool.add("\n".join(map(str, range(1 << 16))), PORTABLE, portable=True)
        self.assertIn(b"\n65535\n", pool.pack())
        with self.assertRaisesRegex(BuildError, "over 65536 different lines"):
            pool.add("ret;", PORTABLE, portable=True)
