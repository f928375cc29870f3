"""Runs a sentence-transformers MiniLM model from its own weights, without torch.

The weights are mapped, not loaded: of the 380 MB of word vectors, only the rows in use are read.
"""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sentencepiece import SentencePieceProcessor

Vectors = NDArray[np.float32]

MOST_TOKENS = 96  # of a text; the rest is ignored
_BATCH_TOKENS = 1024
_OPEN, _CLOSE, _UNKNOWN = 0, 2, 3  # XLM-R numbers every other piece one higher than SentencePiece


class Encoder:
    def __init__(self, settings: Path, pieces: Path, weights: Path) -> None:
        config = json.loads(settings.read_bytes())
        self._layers, self._heads = config["num_hidden_layers"], config["num_attention_heads"]
        self._width: int = config["hidden_size"]
        self._pieces = SentencePieceProcessor(model_file=str(pieces))
        self._weights = _mapped(weights)

    def encode(self, texts: Sequence[str]) -> Vectors:
        """A row of length 1 for each text."""
        ids = [self._ids(text) for text in texts]
        out = np.zeros((len(ids), self._width), np.float32)
        # Texts of one length need no padding, so a vector never depends on its neighbours.
        for length in set(map(len, ids)):
            rows = [row for row, each in enumerate(ids) if len(each) == length]
            size = _BATCH_TOKENS // length
            for batch in (rows[at : at + size] for at in range(0, len(rows), size)):
                out[batch] = self._forward(np.array([ids[row] for row in batch])).mean(axis=1)
        out /= np.linalg.norm(out, axis=1, keepdims=True)
        return out

    def _ids(self, text: str) -> list[int]:
        pieces = self._pieces.encode(text[: MOST_TOKENS * 10].encode(errors="replace"))
        return [_OPEN, *(n + 1 if n else _UNKNOWN for n in pieces[:MOST_TOKENS]), _CLOSE]

    def _forward(self, ids: NDArray[np.int64]) -> Vectors:
        weights, (count, length) = self._weights, ids.shape
        x = weights["embeddings.word_embeddings.weight"][ids]
        x += weights["embeddings.position_embeddings.weight"][:length]
        x += weights["embeddings.token_type_embeddings.weight"][0]
        x = self._norm(x.reshape(count * length, -1), "embeddings")
        for layer in (f"encoder.layer.{number}" for number in range(self._layers)):
            query, key, value = (
                self._linear(x, f"{layer}.attention.self.{part}")
                .reshape(count, length, self._heads, -1)
                .swapaxes(1, 2)
                for part in ("query", "key", "value")
            )
            scores = query @ key.swapaxes(2, 3) / query.shape[-1] ** 0.5
            shares = np.exp(scores - scores.max(axis=-1, keepdims=True))
            mixed = shares / shares.sum(axis=-1, keepdims=True) @ value
            x = self._residual(x, mixed.swapaxes(1, 2).reshape(x.shape), f"{layer}.attention")
            wide = self._linear(x, f"{layer}.intermediate.dense")
            wide *= 0.5 + 0.5 * np.tanh(wide * (0.7978846 + 0.0356774 * wide * wide))  # GELU
            x = self._residual(x, wide, layer)
        return x.reshape(count, length, -1)

    def _residual(self, x: Vectors, inner: Vectors, block: str) -> Vectors:
        return self._norm(x + self._linear(inner, f"{block}.output.dense"), f"{block}.output")

    def _linear(self, x: Vectors, name: str) -> Vectors:
        return x @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]

    def _norm(self, x: Vectors, name: str) -> Vectors:
        x = (x - x.mean(axis=-1, keepdims=True)) / np.sqrt(x.var(axis=-1, keepdims=True) + 1e-12)
        scale, shift = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        normed: Vectors = x * scale + shift
        return normed


def _mapped(file: Path) -> dict[str, Vectors]:
    """The safetensors library would copy every tensor into memory."""
    data = np.asarray(np.memmap(file, mode="r"))
    start = 8 + int.from_bytes(data[:8].tobytes(), "little")
    weights = {}
    for name, tensor in json.loads(data[8:start].tobytes()).items():
        if tensor.get("dtype") == "F32":
            first, last = (start + offset for offset in tensor["data_offsets"])
            values = data[first:last].view(np.float32).reshape(tensor["shape"])
            is_usable = values.flags.aligned or "word_embeddings" in name
            weights[name] = values if is_usable else values.copy()  # BLAS needs aligned numbers
    return weights
