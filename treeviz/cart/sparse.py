"""The best threshold of each node in a sparse matrix, which is never made dense as a whole."""

import numpy as np

from treeviz.cart.judge import Judge, Offer
from treeviz.cart.thresholds import Thresholds

_BLOCK = 2**20


def sparse_offer(judge: Judge) -> Offer:
    batch = judge.batch
    features = np.arange(batch.data.x.shape[1])
    offers: list[Offer] = []
    for block in np.array_split(
        features, min(len(features), 1 + len(features) * len(batch.rows) // _BLOCK)
    ):
        columns = zip(block.tolist(), batch.data.dense(block, batch.rows).T, strict=True)
        offers = [judge.choose([*offers, Thresholds(batch, columns, 2 * len(block)).offer(judge)])]
    return offers[0]
