"""The real DeepSeek Harness in a throwaway home, on loopback, with only the model scripted.

with StubModel() as model, Home(tmp_path, model) as home:
    home.install("sdk", distillEveryTurns=1)
    with home.sdk() as dsh:
        dsh.run("hello", session_id="one")
        dsh.command("one", "/memory status")
    model.chats[-1].has("hello")
"""

import json
import os
import re
import shutil
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager
from http.cookiejar import CookieJar
from pathlib import Path
from urllib import request as http
from urllib.error import HTTPError

import psutil
from deepseek_harness import DeepSeekHarness
from deepseek_harness_runtime import bundled_runtime_path

from dsh_memory.host.install import install

HERE = Path(__file__).resolve().parent
OFFLINE = str(HERE / "offline.patch.yml")
WEB = str(HERE / "web.patch.yml")
# Keeps Chromium off every network but loopback.
BROWSER_ARGUMENTS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def eventually(probe, seconds=30):
    """The first truthy result of `probe`."""
    deadline = time.monotonic() + seconds
    while not (result := probe()):
        assert time.monotonic() < deadline, f"still {result!r} after {seconds} s"
        time.sleep(0.05)
    return result


class Home:
    """$DSH_HOME is `path`, and conversations start in `workspace`. Leaving it deletes `root`.

    A sidecar that outlives its host fails the test.
    """

    def __init__(self, root, model):
        self.root, self.model = Path(root).resolve(), model
        self.path = self.root / "home"
        self.dsh = bundled_runtime_path()
        self.workspace = self.project("workspace")
        self.env = {
            **os.environ,
            "DSH_HOME": str(self.path),
            "DSH_MEMORY_ROOT": "",
            "HOME": str(self.root),
            "LC_ALL": "C.UTF-8",
            "PYTHONDONTWRITEBYTECODE": "",
            "DSH_TELEMETRY_DISABLED": "1",
            "DEEPSEEK_BASE_URL": model.url,
            "DEEPSEEK_API_KEY": "dummy",
        }

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            eventually(lambda: not self.sidecars())
        finally:
            for stuck in self.sidecars():
                stuck.kill()
            shutil.rmtree(self.root, ignore_errors=True)

    def project(self, name):
        (self.root / name).mkdir(parents=True, exist_ok=True)
        return self.root / name

    def install(self, *profiles, **config):
        """`config` becomes that of the row `memory` in each profile's patch."""
        install(self.path, profiles)
        for profile in profiles if config else ():
            self.patch([{"id": "memory", "config": config}], self.path / "profiles" / profile / "cordis.patch.yml")
        return self

    def patch(self, rows, path=None):
        path = path or self.root / f"{uuid.uuid4().hex}.yml"
        path.write_text(json.dumps(rows))  # JSON is YAML
        return str(path)

    def plugin(self, source):
        """Makes `source` a Python plugin that the sidecars of this home find by entry point."""
        folder = self.project("site/extra-1.dist-info")
        (folder / "METADATA").write_text("Metadata-Version: 2.1\nName: extra\nVersion: 1\n")
        (folder / "entry_points.txt").write_text("[dsh_memory]\nextra = extra\n")
        (folder.parent / "extra.py").write_text(source, encoding="utf-8")
        self.env["PYTHONPATH"] = str(folder.parent)

    def cli(self, *words, cwd=None, python=sys.executable):
        command = [Path(python).with_name("dsh-memory"), *words]
        return self.run(command, cwd=cwd).stdout

    def run(self, command, cwd=None):
        done = subprocess.run(
            command,
            env=self.env,
            cwd=cwd or self.workspace,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=180,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    def headless(self, prompt, cwd=None):
        return self.run([self.dsh, "--profile", "headless", "--patch", OFFLINE, prompt], cwd=cwd)

    def sdk(self, *patches, cwd=None, profile="sdk", **options):
        return Sdk(self, patches, cwd or self.workspace, profile, options)

    @contextmanager
    def web(self, *patches):
        """A logged-in `dsh web` on a free port, with `workspace` open."""
        overlays = [word for patch in (OFFLINE, WEB, *patches) for word in ("--patch", patch)]
        command = [self.dsh, "--profile", "web", *overlays, "--host", "127.0.0.1", "--port", "0", "--no-open"]
        with subprocess.Popen(command, env=self.env, cwd=self.workspace, stdout=subprocess.PIPE, text=True) as host:
            try:
                yield Web(self, re.search(r"http://\S+", host.stdout.readline())[0])
            finally:
                host.terminate()

    def sidecars(self):
        """The running sidecars of this home, known by their working directory."""
        found = psutil.process_iter(["cwd"])
        return [p for p in found if Path(p.info["cwd"] or "/").parent == self.path / "dsh-memory" / "bridge"]

    def logged(self, workspace=None):
        """The lines of a project's turn log."""
        paths = sorted((workspace or self.workspace).glob("memory/.raw/*.jsonl"))
        return [json.loads(line) for path in paths for line in path.read_bytes().split(b"\n")[:-1]]

    def said(self, workspace=None):
        return [line["text"] for line in self.logged(workspace) if line["speaker"] == "user"]

    def markers(self):
        return list(self.path.glob("dsh-memory/bridge/*/open/*.json"))


class Sdk(DeepSeekHarness):
    """The SDK's client, plus what its protocol lacks, by way of driver.mjs."""

    def __init__(self, home, patches, cwd, profile, options):
        self._mailbox = home.project(f"mailbox-{uuid.uuid4().hex}")
        row = {"id": "driver", "name": str(HERE / "driver.mjs"), "config": {"folder": str(self._mailbox)}}
        super().__init__(
            **{"model": "deepseek-flash", "request_timeout_seconds": 60, **options},
            dsh_home=str(home.path),
            cwd=str(cwd),
            env=home.env,
            profile=profile,
            patches=(OFFLINE, home.patch([{"insert": [row]}]), *patches),
        )

    def ask(self, method, **params):
        stem = self._mailbox / uuid.uuid4().hex
        stem.write_text(json.dumps({"method": method, **params}))
        stem.rename(stem.with_suffix(".ask"))
        eventually(stem.with_suffix(".answer").exists, 60)
        answer = json.loads(stem.with_suffix(".answer").read_bytes())
        assert "error" not in answer, answer
        return answer.get("result")

    def command(self, session, line):
        """{"kind": "success" | "error", "text": …}"""
        return self.ask("command", session=session, line=line)

    @property
    def process(self):
        return psutil.Process(self.ask("pid"))

    @property
    def stderr(self):
        return "\n".join(self.client._stderr_lines)


class Web:
    """A browser logs in by opening `login`."""

    def __init__(self, home, login):
        self.home, self.login, self.base = home, login, login.split("?")[0]
        self._opener = http.build_opener(http.ProxyHandler({}), http.HTTPCookieProcessor(CookieJar()))
        self._opener.open(login).close()
        self.rpc("workspace/create", request={"path": str(home.workspace)})

    def fetch(self, path, body=None):
        """(status, bytes) of a GET, or of a POST of `body` as JSON."""
        data = None if body is None else json.dumps(body).encode()
        try:
            response = self._opener.open(http.Request(self.base + path, data, {"content-type": "application/json"}))
        except HTTPError as error:
            response = error
        with response:
            return response.status, response.read()

    def call(self, op, **body):
        """(status, JSON) from the panel's route."""
        status, data = self.fetch("api/dsh-memory/call", {"op": op, **body})
        return status, json.loads(data)

    def rpc(self, method, **args):
        """One of the host's own methods, called as its page does."""
        body = {"type": "client-request", "rpcId": uuid.uuid4().hex, "method": method, "payload": {"args": args}}
        result = json.loads(self.fetch(f"api/{method}", body)[1])["result"]
        assert result["ok"], result
        return result.get("value")

    def session(self, cwd=None, **request):
        return self.rpc("session/create", request={"cwd": str(cwd or self.home.workspace), **request})["sessionId"]

    def say(self, session, text):
        """Sends a message, and returns the model's request for it. The turn may still be running."""
        seen = len(self.home.model.chats)
        content = [{"type": "text", "text": text}]
        request = {"requestId": uuid.uuid4().hex, "sessionId": session, "mode": "queue", "content": content}
        self.rpc("session/prompt", request=request)
        return eventually(lambda: next((chat for chat in self.home.model.chats[seen:] if chat.has(text)), None))

    def command(self, session, line):
        return self.rpc("commands/execute", agentId=session, line=line, submittedAttachments=[])["result"]
