"""The best threshold of each node, over the features that are numbers."""

import numpy as np

from treeviz.cart.batch import Batch
from treeviz.cart.cuts import Cuts
from treeviz.cart.judge import Judge, Offer
from treeviz.cart.lanes import Lanes, sorted_lanes
from treeviz.core.arrays import Ints


class Thresholds:
    """Keeps a lane for each feature, and a second one for a feature with missing values."""

    def __init__(self, root: Batch, features: Ints) -> None:
        most = len(features) + np.count_nonzero(root.data.has_missing[features])
        entries = np.empty((most, len(root.rows)), np.int64)
        owners: list[int] = []
        tied = []
        for feature in features.tolist():
            lanes, n_distinct = sorted_lanes(root, root.data.column(feature))
            for lane in lanes if n_distinct > 1 or not owners else ():
                entries[len(owners)] = lane
                owners.append(feature)
                tied.append(n_distinct < len(lane))
        self.feature = np.array(owners)
        self.lanes = Lanes(entries[: len(owners)], np.array(tied))
        self.follow = self.lanes.follow

    def offer(self, judge: Judge) -> Offer:
        """Scan every lane for its peak in each node, then find the cut in the lanes that won."""
        batch, lanes = judge.batch, self.lanes
        peaks = np.empty((len(self.feature), len(batch)))
        for block in lanes.blocks():
            cuts = Cuts(batch, *lanes.read(block))
            peaks[block] = cuts.peaks(judge.score(cuts))
        winner = judge.first_best(peaks)
        return judge.best_cut(Cuts(batch, *lanes.mixed(batch, winner)), self.feature[winner])
