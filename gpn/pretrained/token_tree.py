"""Many continuations of shared prefixes, computed as one sequence.

Each token attends to its ancestors only, so a branch gives the result that it would give alone.
Writing, pretesting and training all rest on this: a clip's frames are computed once, and no pair
can see another.
"""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from transformers import PreTrainedModel

from gpn.pretrained.tree_cache import TreeCache

ROOT = -1


class TokenTree:
    """A trie of tokens. A node is a token's index; states are computed when first asked for."""

    def __init__(self, model: PreTrainedModel) -> None:
        self._decoder = model.get_decoder()
        self._embed = model.get_input_embeddings()
        self._head = model.get_output_embeddings()
        self._device = model.device
        self._cache = TreeCache(model.device)
        self._tokens: list[int] = []
        self._paths: list[NDArray[np.intp]] = []  # from the root to each node
        self._children: dict[tuple[int, int | str], int] = {}
        self._given_embeddings: dict[int, Tensor] = {}
        self._states: Tensor | None = None

    def attach(self, node: int, name: str, embeddings: Tensor) -> int:
        """Continue `node` with ready embeddings [T, D], once per name; return the last node."""
        if (node, name) not in self._children:
            self._given_embeddings[len(self._tokens)] = embeddings
            last = node
            for _ in range(len(embeddings)):
                last = self._append(last, 0)
            self._children[node, name] = last
        return self._children[node, name]

    def extend(self, node: int, tokens: Sequence[int]) -> int:
        """Continue `node` with `tokens`; return the last node."""
        for token in tokens:
            if (node, token) not in self._children:
                self._children[node, token] = self._append(node, token)
            node = self._children[node, token]
        return node

    def predictors(self, node: int, tokens: Sequence[int]) -> list[int]:
        """Return the node that predicts each of `tokens`, when they follow `node`."""
        nodes = [node]
        for token in tokens[:-1]:
            nodes.append(self.extend(nodes[-1], [token]))
        return nodes

    def next_token_log_probs(self, nodes: Sequence[int]) -> Tensor:
        """Return [len(nodes), vocabulary], in float32."""
        logits: Tensor = self._head(self._compute()[list(nodes)])
        return logits.float().log_softmax(-1)

    def log_likelihoods(self, continuations: Sequence[tuple[int, Sequence[int]]]) -> list[float]:
        """Return log P(tokens | node) for each (node, tokens)."""
        totals = [part.sum() for part in self.token_log_probs(continuations)]
        return torch.stack(totals).tolist() if totals else []

    def token_log_probs(self, continuations: Sequence[tuple[int, Sequence[int]]]) -> list[Tensor]:
        if not continuations:
            return []
        nodes = [each for node, tokens in continuations for each in self.predictors(node, tokens)]
        targets = [token for _, tokens in continuations for token in tokens]
        picked = self.next_token_log_probs(nodes)[range(len(targets)), targets]
        return list(picked.split([len(tokens) for _, tokens in continuations]))

    def _append(self, parent: int, token: int) -> int:
        node = len(self._tokens)
        self._tokens.append(token)
        self._paths.append(
            np.array([node]) if parent == ROOT else np.append(self._paths[parent], node)
        )
        return node

    def _compute(self) -> Tensor:
        done = 0 if self._states is None else len(self._states)
        if self._states is not None and done == len(self._tokens):
            return self._states
        embeddings = self._embed(torch.tensor(self._tokens[done:], device=self._device))
        for first, given in self._given_embeddings.items():
            embeddings[first - done : first - done + len(given)] = given.to(embeddings)
        self._given_embeddings.clear()

        places, visible = self._cache.lay_out(self._paths[done:])
        blocks = self._decoder(
            inputs_embeds=embeddings[places],
            attention_mask=torch.where(visible, 0.0, -torch.inf).to(embeddings.dtype)[:, None],
            position_ids=visible.sum(-1) - 1,
            cache=self._cache,
            use_cache=True,
        ).last_hidden_state
        states = self._cache.by_node(blocks)
        self._states = states if self._states is None else torch.cat([self._states, states])
        return self._states
