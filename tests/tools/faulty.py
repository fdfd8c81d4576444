"""An MCP server with a tool for each fault, written without the SDK so that it starts at once.

`faulty.py FOLDER` speaks on stdio. It notes each message in FOLDER/heard, and other files there steer it.
"""

import json
import os
import subprocess
import sys
import threading
import time
from pathlib import Path

TOOLS = ("echo", "answer", "about", "wait", "die", "huge", "spawn", "refuse")


class Faulty:
    def __init__(self, folder):
        self.folder = Path(folder)

    def setting(self, name, default=None):
        path = self.folder / name
        return json.loads(path.read_text()) if path.exists() else default

    def hear(self, message):
        with (self.folder / "heard").open("a") as file:
            file.write(json.dumps(message) + "\n")

    def answer(self, message, notify):
        """The line to send back."""
        method, params = message["method"], message.get("params", {})
        try:
            body = {"result": getattr(self, method.replace("/", "_"))(params, notify)}
        except (AttributeError, LookupError) as error:
            body = {"error": {"code": -32601, "message": str(error)}}
        if self.setting("is_modern") and "result" in body:
            body["result"] |= {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
        head = {"jsonrpc": "2.0", "id": message["id"]}
        return json.dumps(body | head if self.setting("id_last") else head | body)

    def server_discover(self, params, notify):
        return {"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}}

    def initialize(self, params, notify):
        if self.setting("is_modern"):
            raise LookupError("There is no handshake any more")
        info = {"name": "faulty", "version": "1"}
        return {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": info}

    def tools_list(self, params, notify):
        """In pages of five."""
        names, start = self.setting("names", TOOLS), int(params.get("cursor", 0))
        shape = {"description": self.setting("description", "A tool."), "inputSchema": {"type": "object"}}
        more = {"nextCursor": str(start + 5)} if start + 5 < len(names) else {}
        return {"tools": [{"name": name, **shape} for name in names[start : start + 5]], **more}

    def tools_call(self, params, notify):
        name, arguments = params["name"], params.get("arguments", {})
        text = f"{self.folder.name} {name} {arguments.get('text', '')}".strip()
        if name == "answer":
            return arguments
        if name == "refuse":
            raise LookupError(f"No entry with {os.environ.get('TOKEN')}")
        if name == "about":
            text = json.dumps({"pid": os.getpid(), "env": dict(os.environ), "args": sys.argv[2:]})
        elif name == "huge":
            text = "x" * arguments["size"]
        elif name == "die":
            print("Out of cheese", file=sys.stderr, flush=True)
            os._exit(3)
        elif name == "spawn":
            sleeper = [sys.executable, "-c", "import time; time.sleep(600)"]
            children = [subprocess.Popen(sleeper, start_new_session=apart) for apart in (False, True)]
            text = json.dumps([os.getpid(), *(child.pid for child in children)])
        elif name == "wait":  # for the file "go", or for so many steps
            for step in range(arguments.get("steps", 3000)):
                if self.setting("go"):
                    break
                if "steps" in arguments:
                    progress = {"progressToken": params["_meta"]["progressToken"], "progress": step}
                    notify(
                        json.dumps({"jsonrpc": "2.0", "method": "notifications/progress", "params": progress})
                    )
                time.sleep(0.02)
        return {"content": [{"type": "text", "text": text}]}


def main():
    def send(line):
        with lock:
            print(line, flush=True)

    def serve(message):
        send(server.answer(message, send))

    server, lock = Faulty(sys.argv[1]), threading.Lock()
    print(f"Starting with {os.environ.get('TOKEN')}", file=sys.stderr, flush=True)
    send("A banner that is not JSON")
    if server.setting("crashes"):
        sys.exit("The licence has run out")
    for line in sys.stdin:
        server.hear(message := json.loads(line))
        if "id" in message and not server.setting("is_mute"):
            threading.Thread(target=serve, args=[message], daemon=True).start()
    if server.setting("lingers"):
        import signal

        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        time.sleep(600)


if __name__ == "__main__":
    main()
