"""Writes a C table with a test kernel for every form of every function of the math library."""

import json
import sys
from pathlib import Path

from codegen.ptxtext import lay_out
from codegen.render import _ptx_environment
from codegen.targets import PORTABLE

WITH_NARROW_FORM = ["exp", "expm1", "log", "log1p", "tanh", "sigmoid", "log1p_exp_minus_abs", "sqrt", "rsqrt", "pow"]


def rows():
    template = _ptx_environment(PORTABLE).from_string(Path(__file__).with_name("probe.ptx.j2").read_text())
    for name in [*WITH_NARROW_FORM, "erf", "erfc"]:
        inputs = ["%x", "%b"] if name == "pow" else ["%x"]
        for t, options in [("f32", {}), ("f64", {})] + [("f32", {"narrow": True})] * (name in WITH_NARROW_FORM):
            text = lay_out(template.render(name=name, t=t, inputs=inputs, options=options), name)
            lines = "\n".join(json.dumps(line) for line in text.splitlines(keepends=True))
            yield f'{{"{name}", PTXELEM_{t.upper()}, {int(bool(options))},\n{lines}}},\n'


if __name__ == "__main__":
    Path(sys.argv[1]).write_text("".join(rows()))
