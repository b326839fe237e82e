"""One self-contained HTML page, composed of blocks.

>>> from walla.report.blocks import Heading, Note
>>> "&lt;b&gt;" in Page("Scores", "On DSTC2", [Heading("Models"), Note("<b>")]).html()
True
"""

from base64 import b64encode
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from pathlib import Path

from jinja2 import Environment, FileSystemBytecodeCache, FileSystemLoader, StrictUndefined, Template

from walla.report.blocks import Block, Heading
from walla.report.files import MARK, write_report
from walla.report.wording import clipped, one_phrase, visible

_TEMPLATES = Path(__file__).with_name("templates")


@dataclass
class Page:
    title: str
    subtitle: str
    blocks: Sequence[Block]

    def html(self) -> str:
        """The page fetches nothing, and its policy lets no script run but its own."""
        style, script = ((_TEMPLATES / name).read_text("utf-8") for name in ("page.css", "page.js"))
        html = _template().render(
            page=self,
            headings=[block for block in self.blocks if isinstance(block, Heading)],
            mark=MARK,
            style=style,
            script=script,
            digest=_base64(sha256(script.encode()).digest()),
        )
        return visible(html)

    def write(self, path: str | Path, *, force: bool = False) -> Path:
        """`force` replaces a file that Walla did not write."""
        return write_report(path, self.html(), force=force)


def _base64(data: bytes) -> str:
    return b64encode(data).decode()


@cache
def _template() -> Template:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    # Compiling takes longer than drawing. Jinja refuses a cache that is not this user's alone.
    with suppress(RuntimeError, OSError):
        environment.bytecode_cache = FileSystemBytecodeCache()
    environment.filters.update(
        base64=_base64,
        clipped=clipped,
        phrase=one_phrase,
        figure=format,
        kind=lambda block: type(block).__name__,
    )
    return environment.get_template("page.html")
