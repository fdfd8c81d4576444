"""Rewrites a Llama folder of BF16 safetensors as a GGUF file, so that tests need no second download."""

import json
import struct

_NAMES = {
    "model.embed_tokens": "token_embd",
    "model.norm": "output_norm",
    "model.layers": "blk",
    "input_layernorm": "attn_norm",
    "post_attention_layernorm": "ffn_norm",
    "self_attn.o_proj": "attn_output",
    **{f"self_attn.{name}_proj": f"attn_{name}" for name in "qkv"},
    **{f"mlp.{name}_proj": f"ffn_{name}" for name in ("gate", "up", "down")},
}
_KINDS = {int: 4, float: 6, str: 8, list: 9}
_BF16, _ALIGNMENT = 30, 32


def write_gguf(folder, path):
    config = json.loads((folder / "config.json").read_bytes())
    metadata, tensors = _metadata(folder, config), list(_tensors(folder, config))
    with path.open("wb") as file:
        file.write(struct.pack("<4sIQQ", b"GGUF", 3, len(tensors), len(metadata)))
        for key, value in metadata.items():
            file.write(_pack(key) + _pack(_KINDS[type(value)]) + _pack(value))
        offset = 0
        for name, shape, data in tensors:
            file.write(
                _pack(name) + struct.pack(f"<I{len(shape)}QIQ", len(shape), *shape[::-1], _BF16, offset)
            )
            offset += len(data)
        file.write(bytes(-file.tell() % _ALIGNMENT))
        file.writelines(data for _, _, data in tensors)


def _metadata(folder, config):
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    vocabulary, special = tokenizer["model"]["vocab"], {token["id"] for token in tokenizer["added_tokens"]}
    return {
        "general.architecture": "llama",
        "general.file_type": 32,
        "general.sampling.top_k": 1,
        "llama.block_count": config["num_hidden_layers"],
        "llama.context_length": config["max_position_embeddings"],
        "llama.embedding_length": config["hidden_size"],
        "llama.feed_forward_length": config["intermediate_size"],
        "llama.attention.head_count": config["num_attention_heads"],
        "llama.attention.head_count_kv": config["num_key_value_heads"],
        "llama.attention.layer_norm_rms_epsilon": config["rms_norm_eps"],
        "llama.rope.freq_base": float(config["rope_theta"]),
        "tokenizer.chat_template": json.loads((folder / "tokenizer_config.json").read_bytes())[
            "chat_template"
        ],
        "tokenizer.ggml.model": "gpt2",
        "tokenizer.ggml.pre": "default",
        "tokenizer.ggml.tokens": sorted(vocabulary, key=vocabulary.get),
        "tokenizer.ggml.token_type": [3 if index in special else 1 for index in range(len(vocabulary))],
        "tokenizer.ggml.merges": tokenizer["model"]["merges"],
        "tokenizer.ggml.bos_token_id": config["bos_token_id"],
        "tokenizer.ggml.eos_token_id": config["eos_token_id"],
    }


def _tensors(folder, config):
    weights = memoryview((folder / "model.safetensors").read_bytes())
    start = 8 + int.from_bytes(weights[:8], "little")
    header = json.loads(bytes(weights[8:start]))
    header.pop("__metadata__", None)
    for name, entry in header.items():
        data = weights[start:][slice(*entry["data_offsets"])]
        if "q_proj" in name or "k_proj" in name:
            data = _interleave(
                data, entry["shape"][0], config["hidden_size"] // config["num_attention_heads"]
            )
        for old, new in _NAMES.items():
            name = name.replace(old, new)
        yield name, entry["shape"], data


def _interleave(data, rows, head):
    """GGUF keeps the two rows of a rotary pair side by side, not half a head apart."""
    width = len(data) // rows
    order = (row - row % head + row % head // 2 + row % 2 * head // 2 for row in range(rows))
    return b"".join(data[row * width : (row + 1) * width] for row in order)


def _pack(value):
    if isinstance(value, str):
        return struct.pack("<Q", len(value.encode())) + value.encode()
    if isinstance(value, list):
        return struct.pack("<IQ", _KINDS[type(value[0])], len(value)) + b"".join(map(_pack, value))
    return struct.pack("<f" if isinstance(value, float) else "<I", value)
