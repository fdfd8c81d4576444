"""Fixtures for servers that others wrote. Import those that a test needs, with `real_servers`.

They skip unless CHATDESK_REAL_SERVERS names a folder, into which npm installs the servers if need be.
"""

import os
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

FOLDER = os.environ.get("CHATDESK_REAL_SERVERS")  # now, as each test begins by clearing it
PACKAGES = ("@modelcontextprotocol/server-everything", "@modelcontextprotocol/server-filesystem")


@pytest.fixture(scope="session")
def real_servers():
    """The scripts of the two."""
    if not FOLDER:
        pytest.skip("set CHATDESK_REAL_SERVERS to a folder for npm to install into")
    scripts = [Path(FOLDER, "node_modules", name, "dist", "index.js").absolute() for name in PACKAGES]
    if not all(script.exists() for script in scripts):
        subprocess.run([shutil.which("npm") or "npm", "install", "--prefix", FOLDER, *PACKAGES], check=True)
    return list(map(str, scripts))


@pytest.fixture
def everything_stdio(real_servers):
    """Like the next two, an entry for mcp.json."""
    return {"command": "node", "args": [real_servers[0], "stdio"]}


@pytest.fixture
def everything_http(real_servers):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command, env = (
        ["node", real_servers[0], "streamableHttp"],
        {"PATH": os.environ["PATH"], "PORT": str(port)},
    )
    with subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        try:
            assert any(b"listening" in line for line in process.stderr)
            yield {"type": "http", "url": f"http://127.0.0.1:{port}/mcp"}
        finally:
            process.kill()


@pytest.fixture
def filesystem(real_servers, tmp_path):
    """It serves `tmp_path / "files"`, and is started through npx, as people do."""
    (tmp_path / "files").mkdir()
    return {
        "command": "npx",
        "args": ["--offline", "mcp-server-filesystem", str(tmp_path / "files")],
        "cwd": FOLDER,
    }
