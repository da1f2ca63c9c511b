"""Running templates. A line that starts with # is a Jinja statement, and one that starts with ## is a comment."""

from __future__ import annotations

import os
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import jinja2
import jinja2.meta

from . import dtypes
from .errors import BuildError
from .kernel import Kernel
from .ptxtext import lay_out
from .targets import Target

TEMPLATES = Path(__file__).with_name("templates")
USER_FOLDER = Path(os.environ["PTXELEM_OPS"]).expanduser() if os.environ.get("PTXELEM_OPS") else None  # make's OPS
_FOLDERS = [TEMPLATES, *filter(None, [USER_FOLDER])]
_VERSION_TO_COME = "@VERSION@"


@cache
def _ptx_environment(target: Target) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDERS),
        undefined=jinja2.StrictUndefined,
        auto_reload=False,
        block_start_string="<%",  # {% would collide with vector operands such as {%a, %b}
        block_end_string="%>",
        line_statement_prefix="#",
        line_comment_prefix="##",
    )
    environment.globals.update(
        target=target, literal=dtypes.literal, Value=dtypes.Value, dtypes=dtypes, zip=zip, min=min, max=max
    )
    environment.globals["numbered"] = lambda prefix, count: [f"{prefix}{n}" for n in range(count)]
    environment.filters["as_type"] = dtypes.Value
    environment.filters["hex"] = hex
    environment.filters["log2"] = lambda power_of_two: power_of_two.bit_length() - 1
    environment.finalize = lambda value: value.strip() if type(value) is str else value  # a macro's last newline
    return environment


@cache
def _c_environment() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES / "c"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )


@contextmanager
def _mistakes_as_messages() -> Iterator[None]:
    """Names the template and the line, in place of a traceback through Jinja."""
    try:
        yield
    except jinja2.TemplateNotFound as error:
        raise BuildError(f"there is no template {error.name} in {' or '.join(map(str, _FOLDERS))}") from error
    except (jinja2.TemplateError, TypeError) as error:  # the second is a macro that takes other arguments
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename.endswith(".j2")]
        place = f"{frames[-1].filename}:{frames[-1].lineno}: " if frames else ""
        raise BuildError(f"{place}{getattr(error, 'message', error)}") from error


def _file_of(template: str) -> Path:
    for folder in _FOLDERS:
        if (folder / template).exists():
            return folder / template
    raise jinja2.TemplateNotFound(template)


@_mistakes_as_messages()
def render_c(template: str, **variables: object) -> str:
    return _c_environment().get_template(template).render(variables)


@_mistakes_as_messages()
def render_kernel(kernel: Kernel, target: Target) -> str:
    environment = _ptx_environment(target)
    macros = {}
    for variable, (template, macro) in kernel.macros.items():
        macros[variable] = getattr(environment.get_template(template).module, macro, None)
        if macros[variable] is None:
            raise BuildError(f"{kernel.name} needs a macro named {macro} in {_file_of(template)}")
    text = environment.get_template(kernel.template).render(
        kernel=kernel, params=kernel.signature, version=_VERSION_TO_COME, **kernel.context, **macros
    )
    if not text.isascii():
        line = next(line for line in text.splitlines() if not line.isascii())
        raise BuildError(f"{kernel.name}: PTX must be ASCII, even in comments: {line.strip()}")
    major, minor = divmod(target.version_for(text, kernel.signature.size), 10)
    return lay_out(text.replace(_VERSION_TO_COME, f"{major}.{minor}"), kernel.name)


@cache
@_mistakes_as_messages()
def templates_behind(template: str, target: Target) -> frozenset[Path]:
    """A PTX template's file, and those of all that it imports or extends."""
    path = _file_of(template)
    tree = _ptx_environment(target).parse(path.read_text(encoding="utf-8"), template, str(path))
    others = (templates_behind(name, target) for name in jinja2.meta.find_referenced_templates(tree) if name)
    return frozenset({path}).union(*others)
