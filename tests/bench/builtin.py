"""Prints the speed table of docs/built-in-model.md, for folders and GGUF files.

Each figure is the median of several fresh processes. The rows take turns, so that they share any drift.
"""

import argparse
import json
import os
import re
import socket
import statistics
import subprocess
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import httpx
import psutil

PROMPT = "The tide came in over the flat grey sand. " * 20 + "Write a long story that begins like this."
QUESTION = "What is the capital of France?"
TOKENS = 64
CLIENT = httpx.Client(timeout=None, trust_env=False, headers={"Connection": "close"})


def measure(started, ask, process):
    """`ask(prompt, tokens)` yields the text of greedy tokens, one at a time."""
    load = time.perf_counter() - started
    is_sane = "Paris" in "".join(ask(QUESTION, 12))
    asked = time.perf_counter()
    first, *rest = (time.perf_counter() for _ in ask(PROMPT, TOKENS))
    memory = process.memory_info()
    return load, first - asked, len(rest) / (rest[-1] - first), (memory.rss - memory.shared) / 1e6, is_sane


def run_mistralrs(path, number_format, threads):
    """With no number format, the model is loaded as chatdesk loads it."""
    os.environ |= {"RUST_LOG": "error", "HF_HUB_OFFLINE": "1", "RAYON_NUM_THREADS": str(threads)}
    started = time.perf_counter()
    from mistralrs import ChatCompletionRequest, ModelDType, Runner, Which

    from chatdesk.providers.builtin.runner import load

    def ask(prompt, tokens):
        messages = [{"role": "user", "content": prompt}]
        settings = {"stream": True, "max_tokens": tokens, "temperature": 0, "ignore_eos": True}
        for chunk in runner.send_chat_completion_request(
            ChatCompletionRequest(messages, "default", **settings)
        ):
            yield chunk.choices[0].delta.content or ""

    if number_format:
        dtype, _, quantisation = number_format.partition("/")
        which = Which.Plain(str(path), dtype=getattr(ModelDType, dtype))
        settings = {"max_seqs": 1, "prefix_cache_n": 2, "token_source": "none"}
        runner = Runner(which, in_situ_quant=quantisation or None, **settings)
    else:
        runner = load(path)[0]
    return measure(started, ask, psutil.Process())


@contextmanager
def serving(command):
    """A server on a free port, once it answers, and its address."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [*command, "--port", str(port)]
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with suppress(httpx.ConnectError):
                    if CLIENT.get(f"http://127.0.0.1:{port}/health").is_success:
                        break
                time.sleep(0.02)
            yield server, f"http://127.0.0.1:{port}"
        finally:
            server.kill()


def ask_server(url, prompt, tokens):
    body = {"messages": [{"role": "user", "content": prompt}], "stream": True}
    body |= {"max_tokens": tokens, "temperature": 0, "ignore_eos": True}
    with CLIENT.stream("POST", f"{url}/v1/chat/completions", json=body) as response:
        for line in response.iter_lines():
            if re.search('"content":"[^"]', line):
                yield json.loads(line.removeprefix("data:"))["choices"][0]["delta"]["content"]


def run_llama(path, program, threads):
    started = time.perf_counter()
    with serving([program, "-m", path, "-t", str(threads), "-c", "4096", "-np", "1"]) as (server, url):
        return measure(started, partial(ask_server, url), server)


def rows(options):
    for path in map(Path.absolute, options.models):
        yield f"chatdesk, {path.name}", partial(run_mistralrs, path, "", options.threads)
        for each in options.formats if path.is_dir() else ():
            yield f"mistralrs, {path.name}, {each}", partial(run_mistralrs, path, each, options.threads)
        if path.is_file() and options.llama_server:
            yield f"llama.cpp, {path.name}", partial(run_llama, path, options.llama_server, options.threads)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--formats", nargs="+", default=[], help="also try these on a folder: F16, F32/Q8_0")
    parser.add_argument("--llama-server", help="also run each GGUF file on this program")
    parser.add_argument("--threads", type=int, default=psutil.cpu_count(logical=False))
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    runs = dict(rows(options))
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        rounds = [[pool.submit(run).result() for run in runs.values()] for _ in range(options.runs)]
    print("| Engine and weights | Load, s | First token, s | Tokens/s | Memory, MB | Says Paris |")
    print("|---" * 6 + "|")
    for title, *results in zip(runs, *rounds, strict=True):
        load, first, speed, memory, is_sane = map(statistics.median, zip(*results, strict=True))
        figures = f"{load:.1f} | {first:.2f} | {speed:.0f} | {memory:.0f}"
        print(f"| {title} | {figures} | {'yes' if is_sane else 'no'} |")


if __name__ == "__main__":
    main()
