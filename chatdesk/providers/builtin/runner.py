"""Runs a model on mistralrs and speaks Chat Completions for it. Only the child process imports this."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import mistralrs

from chatdesk.providers.builtin import gguf

_REPLY_TOKENS = 2048  # ends a small model that has fallen into a loop
_SAMPLING = {"temperature": 0.7, "top_k": 20, "top_p": 0.8, "repetition_penalty": 1.1}


class Runner:
    def __init__(self, path: Path) -> None:
        self._runner, advised = load(path)
        self._sampling: dict[str, Any] = {
            name: advised.get(name) or usual for name, usual in _SAMPLING.items()
        }

    def chunks(self, body: dict[str, Any]) -> Iterator[dict[str, Any]]:
        """Generation stops once the iterator is dropped."""
        request = mistralrs.ChatCompletionRequest(
            body["messages"],
            "default",
            stream=True,
            max_tokens=body.get("max_tokens", _REPLY_TOKENS),
            enable_thinking=False,
            **self._sampling | {"temperature": body.get("temperature", self._sampling["temperature"])},
        )
        try:
            stream: Any = self._runner.send_chat_completion_request(request)
            yield from map(_as_json, stream)
        except ValueError as error:
            yield {"error": {"message": self._explain(error)}}

    def _explain(self, error: ValueError) -> str:
        if "sequence length is greater" in str(error):
            return (
                f"This chat is longer than the {self._runner.max_sequence_length():,} tokens that the model "
                "can read. Start a new chat, or choose another model."
            )
        return f"The built-in model could not answer: {error}"


def load(path: Path) -> tuple[mistralrs.Runner, dict[str, Any]]:
    """The model of a folder or GGUF file, and the sampling settings that its makers advise."""
    if path.is_dir():
        advice = path / "generation_config.json"
        advised = json.loads(advice.read_bytes()) if advice.exists() else {}
        return _load(mistralrs.Which.Plain(str(path)), quantise=True), advised
    metadata = gguf.metadata(path)
    advised = {name: metadata.get(f"general.sampling.{name}") for name in _SAMPLING}
    return _load_gguf(path, metadata), advised | {"temperature": metadata.get("general.sampling.temp")}


def _load(which: Any, *, quantise: bool) -> mistralrs.Runner:
    return mistralrs.Runner(
        which, max_seqs=1, prefix_cache_n=2, token_source="none", in_situ_quant="Q8_0" if quantise else None
    )


def _load_gguf(path: Path, metadata: dict[str, Any]) -> mistralrs.Runner:
    quantise = metadata.get("general.file_type") in (0, 1, 32)  # F32, F16 and BF16
    with tempfile.TemporaryDirectory() as folder:
        tokenizer = None
        # Ollama's converter leaves the way of splitting words unnamed, and mistralrs will not guess it.
        if "tokenizer.ggml.merges" in metadata and metadata.get("tokenizer.ggml.pre", "default") == "default":
            tokenizer = str(Path(folder, "tokenizer.json"))
            Path(tokenizer).write_text(json.dumps(gguf.tokenizer(metadata)))
        which = mistralrs.Which.GGUF(str(path.parent), path.name, tokenizer_json=tokenizer)
        return _load(which, quantise=quantise)


def _as_json(chunk: mistralrs.ChatCompletionChunkResponse) -> dict[str, Any]:
    choice, usage = chunk.choices[0], chunk.usage
    delta = {"content": choice.delta.content, "reasoning_content": choice.delta.reasoning_content}
    return {
        "choices": [{"delta": delta, "finish_reason": choice.finish_reason}],
        "usage": usage
        and {"prompt_tokens": usage.prompt_tokens, "completion_tokens": usage.completion_tokens},
    }
