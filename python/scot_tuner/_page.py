"""A report that a notebook can show."""

import html
from typing import Any


class Page(str):
    """A whole HTML page. A notebook shows it in a frame, which keeps its style and script apart."""

    __slots__ = ()

    def _repr_html_(self) -> str:
        style = "width: 100%; height: 45em; border: 0"
        page = html.escape(self)
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'

    def _repr_pretty_(self, printer: Any, _: bool) -> None:
        # Or the notebook's file would hold the page twice.
        printer.text("<a report of scot>")
