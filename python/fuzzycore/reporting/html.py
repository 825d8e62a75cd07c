"""One self-contained HTML page of text, tables and figures. It has no scripts and no links."""

import base64
import io
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from html import escape
from numbers import Real
from typing import Any

from .. import __version__
from ..formats.atomic import PathLike, replacing
from .plots import new_figure
from .text import format_cell, header_and_rows

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2430; background: #fff;
       max-width: 62rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h1 { font-size: 1.6rem } h2 { font-size: 1.2rem; margin-top: 2rem; border-bottom: 1px solid #ccd }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; overflow-wrap: normal }
th, td { padding: .25rem .8rem; text-align: left; border-bottom: 1px solid #e3e6ec }
.number { text-align: right } .wide { overflow-x: auto } img { max-width: 100% }
pre { background: #f5f6f9; padding: .8rem; font-size: 13px; white-space: pre-wrap }
pre span { display: block; padding-left: 2em; text-indent: -2em }
figure { margin: 1rem 0 } figcaption, footer { color: #566; font-size: 13px }
.pair { display: flex; flex-wrap: wrap; align-items: center; column-gap: 1rem;
        border-bottom: 1px solid #e3e6ec } .pair p { flex: 1 20rem }
details, footer { margin-top: 2rem } summary { cursor: pointer }
"""
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


class Report:
    """Add parts in reading order, then `save`. Whatever is passed in is shown as text.

    >>> report = Report("entry_temp")
    >>> report.heading("Error")
    >>> report.table(["model", "RMSE"], [["<linear>", 3.14159]])
    >>> with report.figure("Residuals") as figure:
    ...     _ = figure.subplots().plot([1, -1, 0])
    >>> "&lt;linear&gt;" in report.html()
    True

    `sections` adds the usual plots of errors, and `model_sections` a model's effects and rules.
    """

    def __init__(self, title: str) -> None:
        self.title = title
        self._parts: list[str] = []

    def heading(self, text: str) -> None:
        self._parts.append(f"<h2>{escape(text)}</h2>")

    def text(self, *lines: str) -> None:
        """A paragraph, with each of `lines` on a line of its own."""
        self._parts.append(f"<p>{'<br>'.join(map(escape, lines))}</p>")

    def bullets(self, items: Iterable[str]) -> None:
        self._parts.append(f"<ul>{''.join(f'<li>{escape(item)}' for item in items)}</ul>")

    def preformatted(self, text: str, summary: str = "") -> None:
        """Lines in a fixed-width font, which wrap. With a `summary`, a click on that opens them."""
        lines = "".join(f"<span>{escape(line)}\n</span>" for line in text.splitlines())
        block = f"<pre>{lines}</pre>"
        self._parts.append(
            f"<details><summary>{escape(summary)}</summary>{block}</details>" if summary else block
        )

    def table(self, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        """Numbers are set to the right, and fractions shown to four figures."""
        body = [list(row) for row in rows]
        numeric = [any(isinstance(row[at], Real) for row in body) for at in range(len(header))]

        def line(tag: str, cells: Sequence[Any]) -> str:
            return "".join(
                f"<{tag}{' class=number' * right}>{escape(format_cell(cell))}</{tag}>"
                for cell, right in zip(cells, numeric, strict=True)
            )

        lines = [line("th", header), *(line("td", row) for row in body)]
        self._parts.append(f"<div class=wide><table><tr>{'<tr>'.join(lines)}</table></div>")

    def frames(self, frames: Mapping[str, Any]) -> None:
        """A table for each data frame, under its key as a heading."""
        for title, frame in frames.items():
            self.heading(title)
            self.table(*header_and_rows(frame))

    @contextmanager
    def figure(self, caption: str, size: tuple[float, float] = (10, 4)) -> Iterator[Any]:
        """Gives an empty matplotlib figure, in inches, and adds what the block draws on it."""
        with _drawing(size) as figure:
            yield figure
            self.add_figure(figure, caption)

    @contextmanager
    def beside(self, lines: Sequence[str], size: tuple[float, float]) -> Iterator[Any]:
        """As `figure`, beside a title and some lines. If nothing is drawn, they stand alone."""
        title, *rest = map(escape, lines)
        with _drawing(size, {"font.size": 8}) as figure:
            yield figure
            image = _image(figure, lines[0]) if figure.axes else ""
        self._parts.append(
            f"<div class=pair><p><b>{title}</b><br>{'<br>'.join(rest)}</p>{image}</div>"
        )

    def add_figure(self, figure: Any, caption: str) -> None:
        """Adds a finished matplotlib figure."""
        below = f"<figcaption>{escape(caption)}</figcaption>"
        self._parts.append(f"<figure>{_image(figure, caption)}{below}</figure>")

    def html(self) -> str:
        title = escape(self.title)
        return "\n".join([
            '<!doctype html><html lang="en"><head><meta charset="utf-8">',
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>{title}</title><style>{_STYLE}</style></head><body><h1>{title}</h1>",
            *self._parts,
            f"<footer>fuzzycore {__version__}</footer></body></html>\n",
        ])  # fmt: skip

    def save(self, path: PathLike) -> None:
        with replacing(path) as file:
            file.write(self.html().encode(errors="replace"))


@contextmanager
def _drawing(size: tuple[float, float], style: Any = None) -> Iterator[Any]:
    import matplotlib

    with matplotlib.rc_context({"text.parse_math": False, **(style or {})}):  # a $ in a name is a $
        yield new_figure(*size)


def _image(figure: Any, description: str) -> str:
    image = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(image, format="png", dpi=130, metadata={"Software": None})
    return (
        f'<img alt="{escape(description)}" width="{figure.get_figwidth() * 100:.0f}" '
        f'src="data:image/png;base64,{base64.b64encode(image.getvalue()).decode()}">'
    )
