from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from treeviz.render.diagram.layout import tidy


@given(st.lists(st.tuples(st.sampled_from([0, 1, 2, 2]), st.integers(1, 90)), min_size=1))
def test_boxes_keep_their_order_and_subtrees_touch(plan):
    parents, depths, breadths, waiting = [], [], [], [(-1, 0)]
    while waiting:
        box, (parent, depth) = len(parents), waiting.pop()
        n_children, breadth = plan[box] if box < len(plan) else (0, 30)
        parents.append(parent), depths.append(depth), breadths.append(breadth)
        waiting += [(box, depth + 1)] * n_children
    centres = tidy(parents, breadths, gap=5)

    def ancestors(box):
        return [] if box < 0 else [box, *ancestors(parents[box])]

    gaps = {}
    for a, b in pairwise(sorted(range(len(parents)), key=depths.__getitem__)):
        if depths[a] == depths[b]:
            fork = max(set(ancestors(a)) & set(ancestors(b)))
            gap = centres[b] - centres[a] - (breadths[a] + breadths[b]) / 2
            gaps[fork] = min(gap, gaps.get(fork, gap))
    assert list(gaps.values()) == pytest.approx([5] * len(gaps))
    for box in set(parents[1:]):
        below = [centre for centre, parent in zip(centres, parents, strict=True) if parent == box]
        assert centres[box] == pytest.approx(sum(below) / len(below))
    assert min(c - b / 2 for c, b in zip(centres, breadths, strict=True)) == pytest.approx(0)
