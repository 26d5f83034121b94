"""Where an ensemble gets its trees from, when it first needs them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from treeviz.core.nodes import NodeTable
from treeviz.core.schema import Schema
from treeviz.core.stack import Stack
from treeviz.core.target import Target
from treeviz.core.training import Training
from treeviz.core.tree import Tree


class Role(NamedTuple):
    """What a member is, besides its nodes."""

    target: Target
    training: Training
    output: int | None = None
    """The one output of the ensemble's y that it was fitted on, if not on all."""
    against_rest: int | None = None
    """The position of the class that it tells from all others, in a one-against-the-rest model."""


@dataclass(frozen=True, eq=False)
class Members:
    """An ensemble's trees, unread. Reading many at once costs far less than one by one."""

    count: int
    stack: Callable[[range], Stack]
    role: Callable[[int], Role]

    @classmethod
    def of(cls, nodes: Stack, roles: Sequence[Role]) -> "Members":
        """Trees that are read already."""
        return cls(len(roles), nodes.part, roles.__getitem__)

    def changed(
        self,
        stack: Callable[[Stack], Stack] | None = None,
        role: Callable[[Role], Role] | None = None,
    ) -> "Members":
        """The same trees, passed through these functions whenever they are read."""
        return Members(
            self.count,
            partial(_after, stack, self.stack) if stack else self.stack,
            partial(_after, role, self.role) if role else self.role,
        )


def _after(change: Callable[[Any], Any], read: Callable[[Any], Any], which: Any) -> Any:
    return change(read(which))


def tree_of(stack: Stack, schema: Schema, role: Role) -> Tree:
    """The tree of a stack of one."""
    features = list(schema.features)
    for j in np.unique(stack.feature[stack.saw_missing]):
        features[j] = replace(features[j], seen_missing=True)
    if stack.saw_missing.any():
        schema = replace(schema, features=tuple(features))
    nodes = NodeTable(**{f.name: getattr(stack, f.name) for f in fields(NodeTable)})
    # A stack pads the values of trees with fewer classes than others.
    nodes = replace(nodes, value=nodes.value[:, :, : role.target.n_classes])
    return Tree(nodes, schema, role.target, role.training)
