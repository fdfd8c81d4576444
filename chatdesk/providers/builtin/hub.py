"""Reads a model's repository on Hugging Face, or on a mirror of it. No token is ever sent."""

import asyncio
import hashlib
import os
import re
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

lazy import httpx

from chatdesk.model import UserError
from chatdesk.phrases import tr
lazy from chatdesk.providers.client import make_client
lazy from chatdesk.providers.proxies import proxy_for

if TYPE_CHECKING:  # a class's fields would resolve a lazy import
    from httpx import AsyncClient

HUB = "https://huggingface.co"
_CONNECT_SECONDS = 15.0
_SILENCE_SECONDS = 60.0
_NEEDED = re.compile(
    r"(generation_|tokenizer_)?config\.json|tokenizer\.json|chat_template\.jinja|model[\w-]*\.safetensors"
)


def missing_from(names: Collection[str]) -> str:
    """What a folder of these files lacks to be a model, if anything."""
    if not any(name.endswith(".safetensors") for name in names):
        return "*.safetensors"
    return next((name for name in ("config.json", "tokenizer.json") if name not in names), "")


@dataclass(frozen=True, slots=True)
class File:
    name: str
    size: int
    digest: str  # the SHA-256 of a large file; Git's blob id of a small one

    @classmethod
    def from_listing(cls, entry: Any) -> File:
        digest = bytes.fromhex((entry.get("lfs") or entry)["oid"]).hex()
        return cls(entry["path"], int(entry["size"]), digest)

    def matches(self, path: Path) -> bool:
        start = hashlib.sha256() if len(self.digest) == 64 else hashlib.sha1(b"blob %d\0" % self.size)
        with path.open("rb") as file:
            return hashlib.file_digest(file, lambda: start).hexdigest() == self.digest


@dataclass(frozen=True, slots=True)
class Repository:
    client: AsyncClient
    endpoint: str
    model: str

    async def files(self, only: str) -> list[File]:
        """The one file that is named, or else those that running the safetensors weights takes."""
        response = await self.client.get(f"{self.endpoint}/api/models/{self.model}/tree/main")
        self._check(response)
        try:
            wanted = re.compile(re.escape(only)) if only else _NEEDED
            files = [File.from_listing(entry) for entry in response.json() if wanted.fullmatch(entry["path"])]
        except (ValueError, LookupError, TypeError) as error:
            raise UserError(
                tr("{} sent no list of files. {}").format(self.endpoint, _advice(self.endpoint))
            ) from error
        names = [file.name for file in files]
        missing = only or missing_from(names)
        if missing and missing not in names:
            raise UserError(tr("{} has no {}. Choose another model.").format(self.model, missing))
        return files

    @asynccontextmanager
    async def read(self, file: File, offset: int) -> AsyncIterator[tuple[int, AsyncIterator[bytes]]]:
        """The offset that the server really starts from, and the file's bytes from there."""
        url = f"{self.endpoint}/{self.model}/resolve/main/{file.name}"
        headers = {"Range": f"bytes={offset}-"} if offset else {}
        async with self.client.stream("GET", url, headers=headers) as response:
            self._check(response)
            yield offset if response.status_code == 206 else 0, response.aiter_bytes()

    def _check(self, response: httpx.Response) -> None:
        status = response.status_code
        if status in (401, 403, 404):
            raise UserError(
                tr(
                    "{} does not give out {} ({}): it is not there, or needs a login. Choose another "
                    "model, or another mirror."
                ).format(self.endpoint, self.model, status)
            )
        if not response.is_success:
            raise UserError(
                tr("{} answered with status {}. {}").format(self.endpoint, status, _advice(self.endpoint))
            )


@asynccontextmanager
async def connect(model: str, mirror: str, proxy: str) -> AsyncIterator[Repository]:
    """Network errors inside the block become `UserError`."""
    endpoint = (mirror.strip() or os.environ.get("HF_ENDPOINT") or HUB).rstrip("/")
    if "://" not in endpoint:
        endpoint = f"https://{endpoint}"
    client = await asyncio.to_thread(_make_client, endpoint, proxy)
    try:
        async with client:
            yield Repository(client, endpoint, model)
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        cause = str(error) or type(error).__name__
        raise UserError(
            tr("Could not download from {} ({}). {}").format(endpoint, cause, _advice(endpoint))
        ) from error


def _make_client(endpoint: str, proxy: str) -> AsyncClient:
    try:
        client = make_client(_CONNECT_SECONDS, proxy_for(endpoint, proxy))
    except Exception as error:
        raise UserError(tr("The proxy settings cannot be used: {}").format(error)) from error
    client.follow_redirects = True  # large files live on another host
    client.timeout = httpx.Timeout(_SILENCE_SECONDS, connect=_CONNECT_SECONDS)
    return client


def _advice(endpoint: str) -> str:
    if endpoint == HUB:
        return tr(
            "Try again. Where Hugging Face is blocked, set a mirror (HF_ENDPOINT), such as hf-mirror.com."
        )
    return tr("Try again, or check the mirror's address.")
