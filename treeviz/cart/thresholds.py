"""The best threshold of each node, over the features that are numbers."""

from collections.abc import Iterable

import numpy as np

from treeviz.cart.batch import Batch
from treeviz.cart.cuts import Cuts
from treeviz.cart.judge import Judge, Offer
from treeviz.cart.lanes import Lanes, sorted_lanes, unpack
from treeviz.core.arrays import Floats


class Thresholds:
    """Keeps a lane for each feature, and a second one for a feature with missing values."""

    def __init__(self, batch: Batch, columns: Iterable[tuple[int, Floats]], most: int) -> None:
        """`columns` gives features and their values by slot, which need at `most` so many lanes."""
        entries = np.empty((most, len(batch.rows)), np.int64)
        features, tied = [], []
        for feature, x in columns:
            for lane, n_distinct in sorted_lanes(batch, x):
                if n_distinct > 1 or not features:
                    entries[len(features)] = lane
                    features.append(feature)
                    tied.append(n_distinct < len(x))
        self.feature = np.array(features)
        self.lanes = Lanes(entries[: len(features)], np.array(tied))

    def offer(self, judge: Judge) -> Offer:
        """Scan every lane for its peak in each node, then find the cut in the lanes that won."""
        batch, lanes = judge.batch, self.lanes
        peaks = np.empty((len(self.feature), len(batch)))
        for block in lanes.blocks():
            cuts = Cuts(batch, *lanes.read(block))
            peaks[block] = cuts.peaks(judge.score(cuts))
        winner = judge.first_best(peaks)
        order, ends = unpack(lanes.entries[batch.spread(winner), np.arange(len(batch.rows))][None])
        ends |= batch.spread(~lanes.tied[winner])
        score, goes_left = judge.best_cut(Cuts(batch, order, ends))
        return Offer(score, self.feature[winner], goes_left)
