"""The two ways to turn text into vectors: a local ONNX model, and an OpenAI-compatible endpoint."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import compress
from pathlib import Path
from typing import Any

from dsh_memory.config import Settings
from dsh_memory.i18n import DshMemoryError

Embed = Callable[[Sequence[str]], Any]  # one row of numbers for each text

_MODEL_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_MOST_TOKENS = 256
_MOST_UNKNOWN = 0.15  # of a text's tokens
_REQUEST_SECONDS = 20


def load(settings: Settings) -> Embed:
    if not settings.embedding_model:
        raise DshMemoryError("meaning.unset", name="embeddingModel")
    try:
        return _onnx(settings.embedding_model) if settings.embedding_provider == "onnx" else _endpoint(settings)
    except ImportError:
        raise DshMemoryError("meaning.noExtra", extra=settings.embedding_provider) from None


def _onnx(model: str) -> Embed:
    import numpy as np
    import onnxruntime
    from tokenizers import Tokenizer

    tokenizer: Any = Tokenizer.from_file(_model_file(model, ["tokenizer.json"]))
    if hasattr(tokenizer, "compile"):  # from tokenizers 1.0, which Python 3.10 cannot have
        tokenizer = tokenizer.compile()
    unknown = {tokenizer.token_to_id(token) for token in ("[UNK]", "<unk>")}
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # it runs beside the user's own work
    session = onnxruntime.InferenceSession(_model_file(model, _MODEL_FILES), options, ["CPUExecutionProvider"])
    inputs = [given.name for given in session.get_inputs()]

    def embed(text: str) -> Any:
        # One at a time: no work is spent on padding, and a vector does not depend on its batch.
        encoded = tokenizer.encode(text)
        tokens = list(compress(encoded.ids, encoded.attention_mask))
        ids = np.array([tokens[:-1][:_MOST_TOKENS] + tokens[-1:]], np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        output = session.run(None, {name: known[name] for name in inputs})[0][0]
        vector = output.mean(axis=0) if output.ndim == 2 else output
        # To an English model all Chinese looks alike. A vector of zeros is near to nothing.
        return vector * (sum(token in unknown for token in tokens) <= _MOST_UNKNOWN * len(tokens))

    return lambda texts: [embed(text) for text in texts]


def _model_file(model: str, names: Sequence[str]) -> str:
    folder = Path(model).expanduser()
    if folder.is_absolute() or folder.is_dir():
        for name in names:
            if (folder / name).is_file():
                return str(folder / name)
    else:
        from huggingface_hub import hf_hub_download
        from huggingface_hub.errors import EntryNotFoundError

        for offline in (True, False):  # once it is downloaded, no start needs the network
            for name in names:
                with suppress(EntryNotFoundError):
                    return str(hf_hub_download(model, name, local_files_only=offline))
    raise DshMemoryError("meaning.noFile", model=model, name=" | ".join(names))


def _endpoint(settings: Settings) -> Embed:
    if not settings.model_base_url:
        raise DshMemoryError("meaning.unset", name="modelBaseUrl")
    import openai

    # Always pass a key: the client would otherwise send OPENAI_API_KEY to whatever endpoint this is.
    key = os.environ.get(settings.model_api_key_env) or "none"
    client = openai.OpenAI(base_url=settings.model_base_url, api_key=key, max_retries=0, timeout=_REQUEST_SECONDS)
    create = client.embeddings.create

    def embed(texts: Sequence[str]) -> Any:
        try:
            answer = create(model=settings.embedding_model, input=list(texts), encoding_format="float")
        except openai.APIStatusError as error:  # its message may quote the text or the key
            raise DshMemoryError("meaning.failed", cause=f"HTTP {error.status_code}") from None
        return [item.embedding for item in sorted(answer.data, key=lambda item: item.index or 0)]

    return embed
