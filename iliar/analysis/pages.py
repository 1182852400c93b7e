"""Self-contained HTML pages: templates escape all text, and pictures are inlined."""

import base64
import io
from typing import Any

import jinja2
import numpy as np
from matplotlib.figure import Figure

from iliar.camera import jpeg

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("iliar.analysis"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render_page(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(**values)


def data_uri(content: bytes, image_type: str) -> str:
    return f"data:image/{image_type};base64,{base64.b64encode(content).decode()}"


def image_uri(rgb: np.ndarray) -> str:
    return data_uri(jpeg.encode(np.ascontiguousarray(rgb), 90), "jpeg")


def figure_png(figure: Figure) -> bytes:
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=100)
    return picture.getvalue()


def figure_uri(figure: Figure) -> str:
    return data_uri(figure_png(figure), "png")
