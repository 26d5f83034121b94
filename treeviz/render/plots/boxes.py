"""Many rectangles as one artist, which matplotlib draws far faster than as many bars."""

from typing import Any

import numpy as np
from matplotlib.collections import PolyCollection

from treeviz.core.arrays import Floats
from treeviz.render.plots.panel import Panel


def boxes(
    panel: Panel, left: Any, right: Any, bottom: Any, top: Any, **style: Any
) -> PolyCollection:
    """Rectangles from their sides, which are broadcast. `style` is that of a Collection."""
    x0, x1, y0, y1 = (side.ravel() for side in np.broadcast_arrays(left, right, bottom, top))
    corners: Any = np.stack([[x0, y0], [x1, y0], [x1, y1], [x0, y1]]).transpose(2, 0, 1)
    style.setdefault("linewidths", 0)
    drawn = PolyCollection(corners, **style)
    panel.ax.add_collection(drawn, autolim=False)
    return drawn


def stacks(
    panel: Panel, low: Any, high: Any, amounts: Floats, colors: Any, *, upright: bool, **style: Any
) -> PolyCollection:
    """A bar between each `low` and `high`, made of that row's `amounts`, a colour to a column."""
    bar, part = np.nonzero(amounts > 0)
    end = amounts.cumsum(axis=1)[bar, part]
    across, along = (low[bar], high[bar]), (end - amounts[bar, part], end)
    sides = (*across, *along) if upright else (*along, *across)
    return boxes(panel, *sides, facecolors=np.asarray(colors)[part], **style)
