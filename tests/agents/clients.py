"""The real Claude Code and Codex, from their makers' Python packages, with only the model scripted.

They get a throwaway home and an environment built from nothing, and `offline` leaves them no network but loopback.
"""

import json
import os
import socket
import subprocess
import sys
import threading
import uuid
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec
from pathlib import Path

import psutil
import pytest

from tests.host.stub_model import Reply, messages_events

CODEX_CONFIG = """\
model_provider = "stub"
model_providers.stub = { name = "stub", base_url = "%s/v1", env_key = "STUB_KEY" }
check_for_update_on_startup = false
allow_login_shell = false
web_search = "disabled"
analytics.enabled = false
feedback.enabled = false
features = { apps = false, remote_plugin = false }
"""
# In a new network namespace, loopback is down. This is SIOCSIFFLAGS with IFF_UP, which needs no iproute2.
LOOPBACK_UP = """import fcntl, socket, struct, sys, pytest
fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH22x", b"lo", 1))
sys.exit(pytest.main(sys.argv[1:]))"""


def unavailable(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def is_offline():
    return [name for _, name in socket.if_nameindex()] == ["lo"]


def run_offline(item):
    """Runs one test in a process of its own, inside a network namespace."""
    if not (find_spec("claude_agent_sdk") and find_spec("codex_cli_bin")):
        unavailable("the clients are missing: install the test-agents extra")
    unshare = ["unshare", "--net", *([] if sys.platform == "linux" and os.geteuid() == 0 else ["--map-root-user"])]
    if sys.platform != "linux" or subprocess.run([*unshare, "true"], capture_output=True).returncode:
        unavailable("the clients run only in a network namespace, and this machine gives none")
    command = [*unshare, sys.executable, "-c", LOOPBACK_UP, "-q", "--tb=short", "-pno:cacheprovider", item.nodeid]
    done = subprocess.run(command, cwd=item.config.rootpath, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0 and "1 passed" in done.stdout, done.stdout + done.stderr


def responses_events(reply):
    """A tool's arguments are a script, as Codex's default models write them."""
    content = [{"type": "output_text", "text": reply.text}]
    items = [{"type": "message", "id": f"msg_{uuid.uuid4().hex}", "role": "assistant", "content": content}]
    calls = [{"type": "custom_tool_call", "name": n, "input": s, "call_id": uuid.uuid4().hex} for n, s in reply.tools]
    response = {"id": uuid.uuid4().hex, "usage": {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15}}
    events = [{"type": "response.output_item.done", "item": item} for item in calls or items]
    events.append({"type": "response.completed", "response": response})
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


class Model:
    """Speaks to both clients. `requests` are the bodies, as JSON text. `answer(request)` is asked before `script`."""

    def __init__(self):
        self.requests, self.script, self.answer = [], deque(), lambda request: None
        model = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["content-length"])))
                model.requests.append(request := json.dumps(body, ensure_ascii=False))
                reply = model.answer(request) or (model.script.popleft() if model.script else Reply("stub reply"))
                self.send_response(reply.status)
                self.send_header("content-type", "text/event-stream")
                self.end_headers()
                self.wfile.write((messages_events if "/messages" in self.path else responses_events)(reply).encode())

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=(0.05,), daemon=True).start()


class Clients:
    """Both clients, beside the DSH of `home`, with which they share $DSH_HOME and the workspace."""

    def __init__(self, home):
        from codex_cli_bin import bundled_codex_path

        assert is_offline()
        self.home, self.model, programs = home, Model(), home.project("bin")
        (programs / "claude").symlink_to(Path(find_spec("claude_agent_sdk").origin).parent / "_bundled/claude")
        (programs / "codex").symlink_to(bundled_codex_path())
        (programs / "dsh-memory").symlink_to(Path(sys.executable).with_name("dsh-memory"))
        self.user = home.project("user")
        self.codex_config = home.project("user/.codex") / "config.toml"
        self.codex_config.write_text(CODEX_CONFIG % self.model.url)
        quiet = ["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_ERROR_REPORTING", "DISABLE_AUTOUPDATER"]
        self.env = {
            "PATH": f"{programs}:/usr/bin:/bin",
            "HOME": str(self.user),
            "TMPDIR": str(home.project("tmp")),
            "DSH_HOME": str(home.path),
            "ANTHROPIC_BASE_URL": self.model.url,
            **dict.fromkeys(["ANTHROPIC_API_KEY", "STUB_KEY"], "dummy"),
            **dict.fromkeys([*quiet, "DISABLE_TELEMETRY", "DSH_TELEMETRY_DISABLED"], "1"),
        }

    def run(self, *command, check=True):
        options = {"env": self.env, "cwd": self.home.workspace, "capture_output": True, "text": True, "timeout": 120}
        done = subprocess.run([self.home.root / "bin" / command[0], *command[1:]], input="", **options)
        assert done.returncode == 0 or not check, done.stdout + done.stderr
        return done.stdout

    def _turn(self, command, replies):
        seen, self.model.script = len(self.model.requests), deque(replies)
        self.run(*command)
        return self.model.requests[seen:]

    def claude(self, prompt, *replies, options=()):
        """The requests of one turn."""
        allowed = ["--permission-mode", "manual", "--allowedTools", "Bash(sh build.sh),Edit(./**)"]
        return self._turn(["claude", "-p", prompt, *options, *allowed], replies)

    def codex(self, prompt, *replies, options=()):
        # It stands for the user's approval, of our own hooks in a throwaway home, and saves no trust.
        trust = "--dangerously-bypass-hook-trust"
        return self._turn(["codex", "exec", "-s", "workspace-write", *options, trust, prompt], replies)

    def workers(self):
        found = psutil.process_iter(["cmdline"])
        return [p for p in found if {"dsh_memory.agents.worker", str(self.home.path)} <= set(p.info["cmdline"] or ())]


def codex_calls(tool, argument):
    return Reply(tools=[("exec", f"text(await tools.{tool}({json.dumps(argument)}))")])
