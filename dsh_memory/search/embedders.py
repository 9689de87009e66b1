"""The two ways to turn text into vectors: a local ONNX model, and an OpenAI-compatible endpoint."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import compress
from pathlib import Path
from typing import Any

from dsh_memory.config import Settings
from dsh_memory.i18n import DshMemoryError

Embed = Callable[[Sequence[str], bool], Any]  # one row of numbers for each text, given whether they are queries

_MODEL_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_MOST_TOKENS = 256
_MOST_UNKNOWN = 0.15  # of a text's tokens
_REQUEST_SECONDS = 20
_POOLINGS = {"mean": slice(None), "cls": slice(1), "lasttoken": slice(-1, None)}  # the tokens that are averaged
_TOO_LONG = (400, 413, 422, 500)  # servers differ in how they say it
_SHORTEST_CUT = 64


def load(settings: Settings) -> Embed:
    if not settings.embedding_model:
        raise DshMemoryError("meaning.unset", name="embeddingModel")
    try:
        return _onnx(settings.embedding_model) if settings.embedding_provider == "onnx" else _endpoint(settings)
    except ImportError:
        raise DshMemoryError("meaning.noExtra", extra=settings.embedding_provider) from None


def _onnx(model: str) -> Embed:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # it is read on import
    import numpy as np
    import onnxruntime
    from tokenizers import Tokenizer

    tokenizer: Any = Tokenizer.from_file(_model_file(model, ["tokenizer.json"]))
    if hasattr(tokenizer, "compile"):  # from tokenizers 1.0, which Python 3.10 cannot have
        tokenizer = tokenizer.compile()
    unknown = {tokenizer.token_to_id(token) for token in ("[UNK]", "<unk>")}
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # it runs beside the user's own work
    graph = _model_file(model, _MODEL_FILES)
    name = next(name for name in _MODEL_FILES if Path(graph).as_posix().endswith(name))
    if b".onnx_data" in Path(graph).read_bytes():  # a large model's weights must lie beside it
        _model_file(model, [f"{name}_data"])
    session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
    inputs, outputs = ([each.name for each in side] for side in (session.get_inputs(), session.get_outputs()))
    wanted = ["sentence_embedding"] if "sentence_embedding" in outputs else None
    pooled = slice(None) if wanted else _pooling(model)
    prompts = _settings(model, "config_sentence_transformers.json").get("prompts") or {}
    prefixes = {True: prompts.get("query", ""), False: prompts.get("document") or prompts.get("passage", "")}
    if other := set(inputs) - {"input_ids", "attention_mask", "token_type_ids"}:
        raise DshMemoryError("meaning.unsupported", model=model, name=min(other))

    def embed(text: str) -> Any:
        # One at a time: no work is spent on padding, and a vector does not depend on its batch.
        encoded = tokenizer.encode(text)
        tokens = list(compress(encoded.ids, encoded.attention_mask))
        ids = np.array([tokens[:-1][:_MOST_TOKENS] + tokens[-1:]], np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        output = session.run(wanted, {name: known[name] for name in inputs})[0][0]
        vector = output[pooled].mean(axis=0) if output.ndim == 2 else output
        # To an English model all Chinese looks alike. A vector of zeros is near to nothing.
        return vector * (sum(token in unknown for token in tokens) <= _MOST_UNKNOWN * len(tokens))

    return lambda texts, are_queries: [embed(prefixes[are_queries] + text) for text in texts]


def _pooling(model: str) -> slice:
    """As the model's Sentence Transformers files say. Without them, the mean of all tokens."""
    given = _settings(model, "1_Pooling/config.json")
    modes = [key.removeprefix("pooling_mode_").split("_token")[0] for key, on in given.items() if on is True]
    mode = given.get("pooling_mode") or "+".join(mode for mode in modes if mode != "include_prompt") or "mean"
    steps = {step["type"].rpartition(".")[2] for step in _settings(model, "modules.json")}
    if other := (steps - {"Transformer", "Pooling", "Normalize"}) | ({f"{mode}"} - _POOLINGS.keys()):
        raise DshMemoryError("meaning.unsupported", model=model, name=min(other))
    return _POOLINGS[mode]


def _settings(model: str, name: str) -> Any:
    return json.loads(Path(path).read_bytes()) if (path := _find(model, [name])) else {}


def _model_file(model: str, names: Sequence[str]) -> str:
    if path := _find(model, names):
        return path
    raise DshMemoryError("meaning.noFile", model=model, name=" | ".join(names))


def _find(model: str, names: Sequence[str]) -> str | None:
    """The path of the first of these files that the model has."""
    folder = Path(model).expanduser()
    if folder.is_absolute() or folder.is_dir():
        return next((str(folder / name) for name in names if (folder / name).is_file()), None)
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import EntryNotFoundError

    # The cache also knows which files do not exist, so once a model is downloaded, no start needs the network.
    cached = {name: try_to_load_from_cache(model, name) for name in names}
    if path := next((found for found in cached.values() if isinstance(found, str)), None):
        return path
    for name in (name for name in names if cached[name] is None):
        with suppress(EntryNotFoundError):
            return str(hf_hub_download(model, name))
    return None


def _endpoint(settings: Settings) -> Embed:
    if not settings.model_base_url:
        raise DshMemoryError("meaning.unset", name="modelBaseUrl")
    import openai

    # Always pass a key: the client would otherwise send OPENAI_API_KEY to whatever endpoint this is.
    key = os.environ.get(settings.model_api_key_env) or "none"
    client = openai.OpenAI(base_url=settings.model_base_url, api_key=key, max_retries=0, timeout=_REQUEST_SECONDS)
    create = client.embeddings.create

    def embed(texts: Sequence[str], are_queries: bool) -> Any:
        try:
            answer = create(model=settings.embedding_model, input=list(texts), encoding_format="float")
        except openai.APIStatusError as error:  # its message may quote the text or the key
            if error.status_code in _TOO_LONG and len(texts) > 1:
                return [embed([text], are_queries)[0] for text in texts]
            if error.status_code in _TOO_LONG and len(texts[0]) > _SHORTEST_CUT:
                return embed([texts[0][: len(texts[0]) // 2]], are_queries)
            raise DshMemoryError("meaning.failed", cause=f"HTTP {error.status_code}") from None
        return [item.embedding for item in sorted(answer.data, key=lambda item: item.index or 0)]

    return embed
