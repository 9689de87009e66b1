"""A scriptable model server on loopback. Standard library only.

Speaks both protocols the host uses: POST .../v1/messages (the built-in DeepSeek route)
and POST .../chat/completions (an llm-pi-ai route).

    with StubModel() as model:
        model.script(Reply(tools=[("memory_search", {"query": "tea"})]), Reply("done"))
        ...  # run the host with DEEPSEEK_BASE_URL=model.url
        model.requests[-1].body

A conversation's requests (`chats`) take the scripted replies in order. Memory's own (`jobs`) are answered by
`answer`, a JSON value, a Reply, or a function of the request that gives either. Titles use up neither.
Each claim of the `checks` gets `verdict`; a Reply there answers the whole call.
"""

from __future__ import annotations

import json
import threading
import time
import uuid
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Reply:
    text: str = ""
    tools: list[tuple[str, dict]] = field(default_factory=list)  # (name, arguments)
    thinking: str = ""
    truncated: bool = False  # finish as if max_tokens was reached
    status: int = 200  # anything else: an HTTP error whose message is `text`
    delay: float = 0  # seconds before the first byte
    error: dict = field(default_factory=dict)  # more fields of that error, such as its `type` and `code`
    stop: str = ""  # another reason to finish, as the protocol spells it
    usage: dict = field(default_factory=dict)  # instead of 10 tokens in and 5 out, as the protocol spells it
    body: str | None = None  # sent as it is, in place of all the above


@dataclass
class Request:
    path: str
    headers: dict
    body: dict
    time: float = field(default_factory=time.perf_counter)  # of its arrival

    def has(self, needle: str) -> bool:
        """Whether the model would see `needle` in the system prompt or the messages."""
        seen = json.dumps([self.body.get("system"), self.body.get("messages")], ensure_ascii=False)
        return json.dumps(needle, ensure_ascii=False)[1:-1] in seen

    @property
    def is_title(self) -> bool:
        return not self.body.get("tools") and self.has("concise title")

    @property
    def is_job(self) -> bool:
        """The host names the session in each request of its own."""
        return not self.body.get("tools") and not self.is_title and "x-deepseek-harness-session-id" not in self.headers

    @property
    def claims(self) -> list[dict]:
        content = self.body["messages"][-1]["content"] if self.is_job else ""
        prompt = content if isinstance(content, str) else content[0]["text"]
        return json.loads(prompt)["claims"] if prompt.startswith('{"claims"') else []

    @property
    def tools(self) -> list[str]:
        return [tool["name"] for tool in self.body.get("tools", [])]

    @property
    def blocks(self) -> list[tuple[str, dict]]:
        """Each content block with its role, in the order that the provider's cache sees them."""
        return [(message["role"], block) for message in self.body["messages"] for block in message["content"]]

    def after(self, said: str) -> str:
        """The text that follows the user's last message `said`."""
        texts = [block.get("text", "") for _, block in self.blocks]
        return "\n".join(texts[len(texts) - texts[::-1].index(said) :])

    def extends(self, earlier: Request) -> bool:
        same_head = all(json.dumps(self.body[key]) == json.dumps(earlier.body[key]) for key in ("system", "tools"))
        return same_head and self.blocks[: len(earlier.blocks)] == earlier.blocks


def messages_events(reply):
    blocks = []
    if reply.thinking:
        blocks.append(({"type": "thinking", "thinking": ""}, {"type": "thinking_delta", "thinking": reply.thinking}))
    if reply.text:
        blocks.append(({"type": "text", "text": ""}, {"type": "text_delta", "text": reply.text}))
    for name, arguments in reply.tools:
        blocks.append(
            (
                {"type": "tool_use", "id": uuid.uuid4().hex, "name": name, "input": {}},
                {"type": "input_json_delta", "partial_json": json.dumps(arguments)},
            )
        )
    events = [{"type": "message_start", "message": {"usage": reply.usage or {"input_tokens": 10, "output_tokens": 0}}}]
    for index, (start, delta) in enumerate(blocks):
        events += [
            {"type": "content_block_start", "index": index, "content_block": start},
            {"type": "content_block_delta", "index": index, "delta": delta},
            {"type": "content_block_stop", "index": index},
        ]
    stop = reply.stop or ("max_tokens" if reply.truncated else "tool_use" if reply.tools else "end_turn")
    events += [
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 5}},
        {"type": "message_stop"},
    ]
    return "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events)


def chat_events(reply):
    delta = {"role": "assistant", "content": reply.text}
    if reply.thinking:
        delta["reasoning_content"] = reply.thinking
    if reply.tools:
        delta["tool_calls"] = [
            {
                "index": i,
                "id": uuid.uuid4().hex,
                "type": "function",
                "function": {"name": name, "arguments": json.dumps(arguments)},
            }
            for i, (name, arguments) in enumerate(reply.tools)
        ]
    stop = reply.stop or ("length" if reply.truncated else "tool_calls" if reply.tools else "stop")
    chunks = [
        {"choices": [{"index": 0, "delta": delta}]},
        {
            "choices": [{"index": 0, "delta": {}, "finish_reason": stop}],
            "usage": reply.usage or {"prompt_tokens": 10, "completion_tokens": 5},
        },
    ]
    return "".join(f"data: {json.dumps(c)}\n\n" for c in chunks) + "data: [DONE]\n\n"


def completion(reply):
    """The answer to a chat request that is not streamed."""
    message = {"role": "assistant", "content": reply.text or None, "reasoning_content": reply.thinking}
    choice = {"index": 0, "message": message, "finish_reason": reply.stop or ("length" if reply.truncated else "stop")}
    return json.dumps({"choices": [choice], "usage": reply.usage or {"prompt_tokens": 10, "completion_tokens": 5}})


class StubModel:
    def __init__(self, answer=None):
        self.answer, self.verdict = answer or {}, "user"
        self.requests: list[Request] = []
        self._script: deque[Reply] = deque()
        stub = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["content-length"])))
                reply = stub._answer(Request(self.path, {k.lower(): v for k, v in self.headers.items()}, body))
                time.sleep(reply.delay)
                if reply.status != 200:
                    kind, payload = "application/json", json.dumps({"error": {"message": reply.text, **reply.error}})
                elif not body.get("stream"):
                    kind, payload = "application/json", completion(reply)
                else:
                    render = chat_events if self.path.endswith("/chat/completions") else messages_events
                    kind, payload = "text/event-stream", render(reply)
                try:
                    self.send_response(reply.status)
                    self.send_header("content-type", kind)
                    self.end_headers()
                    self.wfile.write((payload if reply.body is None else reply.body).encode())
                except ConnectionError:
                    pass  # the host cancelled the call

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    @property
    def chats(self) -> list[Request]:
        return [request for request in self.requests if request.body.get("tools")]

    @property
    def jobs(self) -> list[Request]:
        return [request for request in self.requests if request.is_job and not request.claims]

    @property
    def checks(self) -> list[Request]:
        return [request for request in self.requests if request.claims]

    def script(self, *replies: Reply):
        self._script.extend(replies)

    def _answer(self, request):
        self.requests.append(request)
        if request.claims and isinstance(self.verdict, Reply):
            return self.verdict
        if request.claims:
            return Reply(json.dumps({"verdicts": {claim["n"]: self.verdict for claim in request.claims}}))
        if request.is_job:
            answer = self.answer(request) if callable(self.answer) else self.answer
            return answer if isinstance(answer, Reply) else Reply(json.dumps(answer, ensure_ascii=False))
        if request.is_title:
            return Reply("Stub title")
        return self._script.popleft() if self._script else Reply("stub reply")

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
