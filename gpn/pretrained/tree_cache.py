"""Attention in a tree, at a cost that grows with a branch's length and not with the tree's size.

New nodes are computed as a batch of short blocks, and a block is given its own ancestors only.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from transformers import DynamicCache

_MOST_IN_BLOCK = 32


class TreeCache(DynamicCache):
    def __init__(self, device: torch.device) -> None:
        super().__init__()
        self._device = device
        self._kept: dict[tuple[int, str], Tensor] = {}  # [room for nodes, heads, width]
        self._done = self._total = 0

    def lay_out(self, paths: Sequence[NDArray[np.intp]]) -> tuple[Tensor, Tensor]:
        """Take the new nodes, each as its path from the root.

        Return which of them stands where [blocks, size], and what each sees [blocks, size, keys].
        """
        count = len(paths)
        self._done, self._total = self._total, self._total + count
        blocks = -(-count // _MOST_IN_BLOCK)
        # Sorted by path, neighbours share most of their ancestors.
        order = sorted(range(count), key=lambda place: paths[place].tobytes())
        self._slots = torch.from_numpy(np.argsort(order)).to(self._device)
        places = np.array(order + order[-1:] * (-count % blocks)).reshape(blocks, -1)
        visible = np.zeros((places.size, self._total), dtype=bool)
        for row, place in zip(visible, places.flat, strict=True):
            row[paths[place]] = True
        by_block = visible.reshape(*places.shape, -1)
        needed = by_block.any(1)
        keys = np.argsort(~needed, kind="stable")[:, : needed.sum(1).max()]
        self._keys = torch.from_numpy(keys).to(self._device)
        self._rows: dict[int, Tensor] = {}
        seen = np.take_along_axis(by_block, keys[:, None], 2)
        return torch.from_numpy(places).to(self._device), torch.from_numpy(seen).to(self._device)

    def by_node(self, states: Tensor) -> Tensor:
        """Turn [blocks, size, ...] into the new nodes' rows, in their own order."""
        return states.flatten(0, 1).index_select(0, self._slots)

    def update(
        self, keys: Tensor, values: Tensor, layer_idx: int, *_: Any, **__: Any
    ) -> tuple[Tensor, Tensor]:
        return self._share((layer_idx, "keys"), keys), self._share((layer_idx, "values"), values)

    def _share(self, slot: tuple[int, str], states: Tensor) -> Tensor:
        """Keep the new nodes' states, and return those that each block needs."""
        blocks, heads, _, width = states.shape
        new = self.by_node(states.transpose(1, 2))
        kept = self._kept.get(slot)
        if kept is None:
            kept = new
        elif len(kept) < self._total:
            room = new.new_empty(self._total // 2, heads, width)
            kept = torch.cat([kept[: self._done], new, room])
        else:
            kept[self._done : self._total] = new
        self._kept[slot] = kept
        if heads not in self._rows:
            each_head = torch.arange(heads, device=self._device)[:, None]
            self._rows[heads] = (self._keys[:, None] * heads + each_head).flatten()
        picked = kept.reshape(-1, width).index_select(0, self._rows[heads])
        return picked.view(blocks, heads, -1, width)
