"""Figures that are drawn only when someone looks at them or saves them."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_NOT_IN_XML = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]")


@dataclass
class Plot:
    """One panel, as wide as a journal's column. The page sets panels side by side, or stacks them on a phone.

    `draw(ax)` plots on matplotlib axes and labels them. Margins and ticks are seen to afterwards, and labelled artists
    get a legend unless `draw` made one. Text is never read as mathtext, so write Greek letters and ² as they are.
    `name` names the file, and is unique in its Result. `size` is in inches. A plot that was loaded from a folder
    has its `rendered` files and no `draw`.
    """

    name: str
    caption: str
    draw: Callable[[Axes], object] | None
    size: tuple[float, float] = (3.5, 2.7)
    rendered: dict[str, bytes] = field(default_factory=dict, repr=False)

    def render(self, file_format: str = "svg") -> bytes:
        """The contents of an "svg", "pdf" or "png" file."""
        if file_format not in self.rendered:
            from chessdask.report.drawing import figure_of  # matplotlib is slow to import

            content = figure_of([self]).file_contents(file_format)
            self.rendered[file_format] = _NOT_IN_XML.sub(b"", content) if file_format == "svg" else content
        return self.rendered[file_format]

    def _repr_svg_(self) -> str:
        return self.render().decode()
