"""A page of text, images and charts, saved as one SVG file that any browser opens."""

from html import escape
from pathlib import Path
from typing import Any

import numpy as np

WIDTH, MARGIN = 760, 30
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#7b4fa3")
CENTERED = 'text-anchor="middle"'


class Picture:
    """Each `add_*` method appends its content below the previous content."""

    def __init__(self, title: str) -> None:
        self.parts = [f"<title>{escape(title)}</title>"]
        self.y = 14
        self.add_line(title, size=20, style='font-weight="bold"')

    def _add_text(self, x: float, y: float, text: str, size: int = 12, style: str = "") -> None:
        self.parts.append(
            f'<text x="{x:.1f}" y="{y:.1f}" font-size="{size}" {style}>{escape(text)}</text>'
        )

    def add_line(self, text: str, size: int = 13, style: str = "") -> None:
        self.y += size + 6
        self._add_text(MARGIN, self.y, text, size, style)

    def add_heading(self, text: str) -> None:
        self.y += 16
        self.add_line(text, size=14, style='font-weight="bold"')

    def add_quote(self, text: str) -> None:
        for line in text.split("\n"):
            self.add_line(line, style='font-family="monospace" xml:space="preserve"')

    def add_images(
        self, images: list[Any], labels: list[str] | None = None, side: int = 64
    ) -> None:
        """Add a row of arrays (None for a gap), each normalized separately. Negatives are red."""
        self.y += 10
        for index, image in enumerate(images):
            left = MARGIN + index * (side + 12)
            if labels:
                self._add_text(left + side / 2, self.y + side + 14, labels[index], 11, CENTERED)
            if image is not None:
                self._add_image(np.asarray(image), left, side)
        self.y += side + (16 if labels else 0)

    def _add_image(self, image: np.ndarray, left: int, side: int) -> None:
        rows, columns = image.shape
        self.parts.append(
            f'<svg x="{left}" y="{self.y}" width="{side}" height="{side}" '
            f'viewBox="0 0 {columns} {rows}" shape-rendering="crispEdges">'
            f'<rect width="{columns}" height="{rows}" fill="#f1f3f5"/>'
        )
        for (row, column), value in np.ndenumerate(image / (np.abs(image).max() or 1)):
            if abs(value) > 0.01:
                self.parts.append(
                    f'<rect x="{column}" y="{row}" width="1" height="1" opacity="{abs(value):.2f}" '
                    f'fill="{"#0b2a4a" if value > 0 else "#c92a2a"}"/>'
                )
        self.parts.append("</svg>")

    def add_chart(self, curves: dict[str, Any], x_label: str, height: int = 150) -> None:
        """Plot positive values against their index, on a logarithmic axis."""
        logs = {name: np.log10(np.maximum(values, 1e-30)) for name, values in curves.items()}
        low = int(np.floor(min(values.min() for values in logs.values())))
        high = max(low + 1, int(np.ceil(max(values.max() for values in logs.values()))))
        last = max(1, max(map(len, logs.values())) - 1)
        top, left, right = self.y + 20, MARGIN + 45, WIDTH - MARGIN - 10

        def scale_x(index: float) -> float:
            return left + (right - left) * index / last

        def scale_y(power: float) -> float:
            return top + height * (high - power) / (high - low)

        for power in range(high, low - 1, -1 - (high - low) // 10):
            self.parts.append(f'<path d="M{left} {scale_y(power):.1f}H{right}" stroke="#dee2e6"/>')
            label = f"{10.0**power:g}" if abs(power) < 4 else f"1e{power}"
            self._add_text(left - 8, scale_y(power) + 4, label, 11, 'text-anchor="end"')
        magnitude = 10 ** int(np.log10(last))
        for index in range(0, last + 1, max(1, magnitude // (1 if last > 4 * magnitude else 2))):
            self._add_text(scale_x(index), top + height + 16, str(index), 11, CENTERED)
        self.y = top + height + 34
        self._add_text((left + right) / 2, self.y, x_label, style=CENTERED)
        for colour, (name, values) in zip(COLOURS, logs.items()):
            points = " ".join(
                f"{scale_x(i):.1f},{scale_y(value):.1f}" for i, value in enumerate(values)
            )
            self.parts.append(
                f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="1.6"/>'
            )
            if len(logs) > 1:
                self.add_line(f"━ {name}", style=f'fill="{colour}"')

    def save(self, file: Path) -> None:
        file.write_text(
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{self.y + MARGIN}" '
            'font-family="sans-serif" fill="#212529">\n'
            '<rect width="100%" height="100%" fill="white"/>\n'
            + "\n".join(self.parts)
            + "</svg>\n",
            encoding="utf-8",
        )
        print(f"Open {file} in a browser to see the picture.")
