"""Sorting things into classes, from pairs that belong together."""

from collections.abc import Hashable, Iterable
from typing import Generic, TypeVar

Item = TypeVar("Item", bound=Hashable)


class Unions(Generic[Item]):
    """Each item points to another of its class, and the pointers of a class all end at its root.

    So joining two classes takes one pointer, from root to root. Each search shortens the chain
    that it follows, which keeps the whole close to linear in the number of pairs.
    """

    def __init__(self) -> None:
        self.parents: dict[Item, Item] = {}

    def root(self, item: Item) -> Item:
        parents = self.parents
        while (parent := parents.get(item, item)) != item:
            grandparent = parents[item] = parents.get(parent, parent)
            item = grandparent
        return item

    def join(self, items: Iterable[Item]) -> None:
        first = None
        for item in items:
            root = self.root(item)
            if first is None:
                first = root
            elif root != first:
                self.parents[root] = first
