import json
import os
import shutil
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from dsh_memory import DshMemoryError
from dsh_memory.search import embedders, finder, semantic

MODEL = "Xenova/all-MiniLM-L6-v2"
SUBJECTS = [("automobile", "car"), ("physician", "doctor")]


class Endpoint(ThreadingHTTPServer):
    """An embedding server on loopback that knows two subjects, and finds all other texts alike."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.texts, self.keys, self.fault, self.released = [], set(), None, threading.Event()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
        self.server.texts += texts
        self.server.keys.add(self.headers["Authorization"])
        if self.server.fault == "hang":
            self.server.released.wait(30)
        rows = [[float(any(word in text for word in words)) for words in SUBJECTS] + [1.5] for text in texts]
        data = [{"index": n, "embedding": row} for n, row in enumerate(rows)]
        body = json.dumps({"data": [] if self.server.fault == "empty" else data}).encode()
        self.send_response(500 if self.server.fault == "error" else 413 if max(map(len, texts)) > 300 else 200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def endpoint(shelf):
    with Endpoint() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/v1"
        server.config = {"embeddingProvider": "openai", "embeddingModel": "one", "modelBaseUrl": url}
        shelf.memory = shelf.open(**server.config)
        shelf.told("The automobile needs tyres", "The physician is away", "The ladder is red")
        yield server
        server.released.set()
        server.shutdown()


def status(shelf):
    return shelf.context.finder.status(shelf.context.layers)


@pytest.mark.parametrize("mode", ["fallback", "hybrid"])
def test_meaning_finds_what_shares_no_word_and_nothing_else(shelf, endpoint, mode):
    shelf.memory = shelf.open(**endpoint.config, autoRecallMode=mode)
    assert shelf.found("car") == shelf.recalled("is my car fine?") == ["The automobile needs tyres"]
    assert shelf.recalled("how tall is Everest?") == []


def test_keyword_mode_sends_nothing(shelf, endpoint):
    assert shelf.open(**endpoint.config, autoRecallMode="keyword").search("car") == []
    assert endpoint.texts == []


def test_fallback_asks_the_model_only_when_words_find_nothing(shelf, endpoint):
    assert shelf.recalled("what colour is my ladder?") == ["The ladder is red"]
    assert shelf.recalled("thanks") == []
    assert endpoint.texts == []


def test_neither_a_secret_nor_a_foreign_key_reaches_the_endpoint(shelf, endpoint, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "not-for-this-endpoint")
    assert shelf.found("car password=hunter2hunter2")
    assert "hunter2" not in "".join(endpoint.texts)
    assert endpoint.keys == {"Bearer none"}


def test_vectors_are_made_once_for_each_model(shelf, endpoint):
    for model, expected in (("one", 1), ("one", 1), ("two", 2), ("one", 2)):
        assert shelf.open(**endpoint.config | {"embeddingModel": model}).search("car")
        assert endpoint.texts.count("The ladder is red") == expected


def test_forgetting_removes_the_vector(shelf, endpoint):
    shelf.found("car")
    shelf.memory.forget("automobile")
    assert shelf.found("car") == []
    assert status(shelf).vectors == 2
    assert shelf.found("doctor") == ["The physician is away"]


@pytest.mark.parametrize(("fault", "cause"), [("error", "HTTP 500"), ("empty", "one vector for each")])
def test_a_failing_model_leaves_keywords_and_is_given_a_rest(shelf, endpoint, fault, cause):
    endpoint.fault = fault
    shelf.memory = shelf.open(**endpoint.config, autoRecallMode="hybrid")
    assert shelf.found("ladder") == ["The ladder is red"]
    sent = len(endpoint.texts)
    assert shelf.found("ladder") == ["The ladder is red"]
    assert len(endpoint.texts) == sent
    assert cause in shelf.memory.status().warnings[0]


@pytest.mark.parametrize("background", [False, True])
def test_keywords_answer_while_the_model_hangs(shelf, endpoint, monkeypatch, background):
    monkeypatch.setattr(semantic, "_STALL_SECONDS", 0.2)
    monkeypatch.setattr(finder, "_SEARCH_SECONDS", 0.2)
    shelf.found("ladder")
    endpoint.fault = "hang"
    settings = shelf.open(**endpoint.config, autoRecallMode="hybrid").settings
    with closing(finder.Finder(settings, background=background)) as hybrid:
        assert shelf.ask(hybrid, "ladder car") == ["The ladder is red"]


def test_a_folder_without_a_model_is_named(shelf, tmp_path):
    shelf.told("The ladder is red")
    shelf.memory = shelf.open(embeddingProvider="onnx", embeddingModel=str(tmp_path), autoRecallMode="hybrid")
    assert shelf.found("ladder") == ["The ladder is red"]
    assert "tokenizer.json" in shelf.memory.status().warnings[0]


def test_a_local_model_finds_a_paraphrase_by_name_and_from_a_folder(shelf):
    from huggingface_hub import hf_hub_download

    shelf.told("My automobile needs new tyres", "The dentist appointment is on Friday", "We picked teal for the door")
    assert shelf.found("car wheels replacement") == []
    for model in (MODEL, str(Path(hf_hub_download(MODEL, "tokenizer.json")).parent)):
        shelf.memory = shelf.open(embeddingProvider="onnx", embeddingModel=model)
        shelf.context.finder.sync(shelf.context.layers)
        assert shelf.found("car wheels replacement")[0] == "My automobile needs new tyres"
        assert shelf.recalled("Should I replace the wheels on the car?") == ["My automobile needs new tyres"]
        assert shelf.recalled("Write a function that reverses a linked list") == []


def test_an_english_model_leaves_chinese_to_the_keywords(shelf):
    shelf.told("周五去看牙医", "阳台的栏杆需要刷漆")
    shelf.memory = shelf.open(embeddingProvider="onnx", embeddingModel=MODEL, autoRecallMode="hybrid")
    assert shelf.found("栏杆") == ["阳台的栏杆需要刷漆"]
    assert shelf.recalled("解释一下量子纠缠") == []
    assert (status(shelf).vectors, shelf.memory.status().warnings) == (2, [])


@pytest.mark.parametrize("long", ["The fence runs along the lane. " * 30, "篱笆沿着小路一直延伸到河边" * 200], ids=len)
def test_a_passage_too_long_for_the_endpoint_is_cut_and_keeps_no_other_from_its_vector(shelf, endpoint, long):
    shelf.told(long)
    assert shelf.found("car") == ["The automobile needs tyres"]
    assert (status(shelf).vectors, shelf.memory.status().warnings) == (4, [])


@pytest.fixture
def local_model(tmp_path):
    """Loads a copy of the small model, with these settings files beside it."""
    (tmp_path / "model" / "1_Pooling").mkdir(parents=True)
    for names, copy in ((["tokenizer.json"], "tokenizer.json"), (embedders._MODEL_FILES, "model.onnx")):
        shutil.copy(embedders._model_file(MODEL, names), tmp_path / "model" / copy)

    def load(files):
        for name, settings in files.items():
            (tmp_path / "model" / name).write_text(json.dumps(settings))
        return embedders._onnx(str(tmp_path / "model"))

    return load


def test_a_local_model_pools_and_prefixes_as_its_files_say(local_model, monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    plain = local_model({})
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
    prefixed = local_model({"config_sentence_transformers.json": {"prompts": {"query": "query: "}}})
    assert list(prefixed(["a red kite"], True)[0]) == list(plain(["query: a red kite"], True)[0])
    assert list(prefixed(["a red kite"], False)[0]) == list(plain(["a red kite"], False)[0])
    first = local_model({"1_Pooling/config.json": {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}})
    assert list(first(["a red kite"], False)[0]) != list(plain(["a red kite"], False)[0])


@pytest.mark.parametrize(
    ("files", "named"),
    [
        ({"1_Pooling/config.json": {"pooling_mode_max_tokens": True}}, "max"),
        ({"modules.json": [{"type": "sentence_transformers.models.Dense"}]}, "Dense"),
        ({"model.onnx": {"location": "model.onnx_data"}}, "model.onnx_data"),
    ],
)
def test_a_local_model_that_needs_more_is_refused_by_name(local_model, files, named):
    with pytest.raises(DshMemoryError, match=named):
        local_model(files)
