"""Rewrites Whisper's published weights for CTranslate2, whose own converter needs PyTorch."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from numpy.typing import NDArray
from safetensors.numpy import load_file

TIMESTAMP_STEP = 0.02

Weights = dict[str, NDArray[Any]]


def convert(source: Path, target: Path) -> None:
    """The result has 8-bit weights."""
    config, generation, tokenizer = (
        json.loads((source / f"{name}.json").read_bytes())
        for name in ("config", "generation_config", "tokenizer")
    )
    weights = load_file(source / "model.safetensors")
    sides = ("encoder", "decoder")
    spec = WhisperSpec(*(config[f"{s}_{n}"] for s in sides for n in ("layers", "attention_heads")))
    for side in sides:
        _stack(getattr(spec, side), weights, f"model.{side}")
    for name in ("conv1", "conv2"):
        _linear(getattr(spec.encoder, name), weights, f"model.encoder.{name}")
    embeddings = weights["model.decoder.embed_tokens.weight"]
    spec.decoder.embeddings.weight = embeddings
    spec.decoder.projection.weight = weights.get("proj_out.weight", embeddings)
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.lang_ids = sorted(generation.get("lang_to_id", {}).values())
    spec.config.alignment_heads = generation.get("alignment_heads", [])
    spec.register_vocabulary(_vocabulary(tokenizer, config["vocab_size"]))
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(target))


def _stack(spec: Any, weights: Weights, prefix: str) -> None:
    spec.position_encodings.encodings = weights[f"{prefix}.embed_positions.weight"]
    _norm(spec.layer_norm, weights, f"{prefix}.layer_norm")
    for number, layer in enumerate(spec.layer):
        at = f"{prefix}.layers.{number}"
        _attention(layer.self_attention, weights, f"{at}.self_attn", "qkv")
        if prefix.endswith("decoder"):
            _attention(layer.attention, weights, f"{at}.encoder_attn", "q", "kv")
        _norm(layer.ffn.layer_norm, weights, f"{at}.final_layer_norm")
        _linear(layer.ffn.linear_0, weights, f"{at}.fc1")
        _linear(layer.ffn.linear_1, weights, f"{at}.fc2")


def _attention(spec: Any, weights: Weights, prefix: str, *groups: str) -> None:
    """Each group of projections becomes one matrix."""
    _norm(spec.layer_norm, weights, f"{prefix}_layer_norm")
    for linear, group in zip(spec.linear, groups, strict=False):
        _linear(linear, weights, *(f"{prefix}.{letter}_proj" for letter in group))
    _linear(spec.linear[-1], weights, f"{prefix}.out_proj")


def _linear(spec: Any, weights: Weights, *names: str) -> None:
    matrices = [weights[f"{name}.weight"] for name in names]
    no_bias = np.zeros(len(matrices[0]), matrices[0].dtype)
    spec.weight = np.concatenate(matrices)
    spec.bias = np.concatenate([weights.get(f"{name}.bias", no_bias) for name in names])


def _norm(spec: Any, weights: Weights, name: str) -> None:
    spec.gamma, spec.beta = weights[f"{name}.weight"], weights[f"{name}.bias"]


def _vocabulary(tokenizer: dict[str, Any], size: int) -> list[str]:
    by_id = {number: token for token, number in tokenizer["model"]["vocab"].items()}
    by_id |= {token["id"]: token["content"] for token in tokenizer["added_tokens"]}
    tokens = [by_id[number] for number in range(min(len(by_id), size))]
    return tokens + [f"<|{step * TIMESTAMP_STEP:.2f}|>" for step in range(size - len(tokens))]
