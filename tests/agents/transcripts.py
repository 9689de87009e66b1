"""Invented transcripts in the clients' layouts."""

import datetime as dt
import json
import uuid


class Transcript:
    def __init__(self, path, cwd, session=None):
        self.path, self.cwd, self.session = path, str(cwd), session or str(uuid.uuid4())
        path.touch()

    def add(self, **row):
        with self.path.open("a") as file:
            file.write(json.dumps({"timestamp": dt.datetime.now(dt.timezone.utc).isoformat(), **row}) + "\n")
        return self

    @property
    def lines(self):
        return self.path.read_bytes().splitlines(keepends=True)


class Claude(Transcript):
    agent = "claude"

    def line(self, kind, **fields):
        common = {"uuid": str(uuid.uuid4()), "sessionId": self.session, "cwd": self.cwd, "version": "2.1.358"}
        return self.add(type=kind, **{**common, "gitBranch": "main", **fields})

    def user(self, content, **fields):
        return self.line("user", message={"role": "user", "content": content}, **fields)

    def reply(self, text, model="claude-tiny", **fields):
        content = [{"type": "text", "text": text}] if isinstance(text, str) else text
        return self.line("assistant", message={"model": model, "content": content}, **fields)

    def tool(self, name, given, output="", failed=False, **fields):
        call = f"toolu_{uuid.uuid4().hex}"
        self.reply([{"type": "tool_use", "id": call, "name": name, "input": given}])
        return self.user(
            [{"type": "tool_result", "tool_use_id": call, "content": output, "is_error": failed}], **fields
        )

    def run(self, command, error=""):
        return self.tool("Bash", {"command": command}, error and f"Exit code 1\n{error}", bool(error))

    def edit(self, name):
        return self.tool("Edit", {"file_path": f"{self.cwd}/{name}", "old_string": "a", "new_string": "b"})


class Codex(Transcript):
    agent = "codex"

    def __init__(self, path, cwd, session=None, **meta):
        super().__init__(path, cwd, session)
        meta = {"id": self.session, "cwd": self.cwd, "cli_version": "0.169.0", "model_provider": "local", **meta}
        self.add(type="session_meta", payload=meta).add(type="turn_context", payload={"model": "gpt-tiny"})

    def event(self, kind, outer="event_msg", **fields):
        return self.add(type=outer, payload={"type": kind, **fields})

    def item(self, kind, **fields):
        return self.event("item_completed", item={"type": kind, "id": str(uuid.uuid4()), **fields})

    def user(self, text):
        return self.item("UserMessage", content=[{"type": "text", "text": text}])

    def reply(self, text):
        return self.item("AgentMessage", content=[{"type": "Text", "text": text}])

    def run(self, command, error="", **fields):
        outcome = {"exit_code": int(bool(error)), "aggregated_output": error, **fields}
        return self.item("CommandExecution", command=["/bin/bash", "-lc", command], **outcome)

    def edit(self, name):
        return self.item("FileChange", changes={f"{self.cwd}/{name}": {"type": "update"}}, status="completed")
