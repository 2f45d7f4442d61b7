"""What programs ask of a provider besides model calls. These are answered, and not counted."""

import base64
import struct
from random import Random
from typing import Any

from probe.measure.bench.protocols.base import INPUT_TOKENS, Json

_MODEL = "probe-scripted"
# The usual sizes, as a vector store refuses any other than the one that it was made with.
_DIMENSIONS, _LARGE_DIMENSIONS, _MOST_DIMENSIONS = 1536, 3072, 8192
_HARMS = ("harassment", "hate", "illicit", "self-harm", "sexual", "violence")


def answer(route: str, body: Json) -> Json | None:
    """None for any other route. Where providers share one, the answer has the keys of each."""
    if route.endswith("/embeddings"):
        return _embeddings(body)
    if route.endswith((":embedContent", ":batchEmbedContents")):
        asked = body.get("requests", [body])
        sizes = (each.get("outputDimensionality") or _LARGE_DIMENSIONS for each in asked)
        vectors = [{"values": each} for each in map(_vector, asked, sizes)]
        return {"embeddings": vectors} if "requests" in body else {"embedding": vectors[0]}
    if route.endswith(("/count_tokens", "/input_tokens", ":countTokens")):
        return {"totalTokens" if ":" in route else "input_tokens": INPUT_TOKENS}
    if route.endswith("/moderations"):
        scores = {
            "categories": dict.fromkeys(_HARMS, False),
            "category_scores": dict.fromkeys(_HARMS, 0),
        }
        results = [{"flagged": False, **scores} for _ in _inputs(body)]
        return {"id": "modr-1", "model": _MODEL, "results": results}
    return None


def listed(route: str) -> Json | None:
    """The list of models, or any one that is asked for."""
    _, is_model, name = route.rpartition("/models")
    if not is_model:
        return None
    model = {"id": name[1:] or _MODEL, "object": "model", "type": "model", "created": 0}
    model |= {"name": f"models/{model['id']}", "supportedGenerationMethods": ["generateContent"]}
    model |= dict.fromkeys(("max_input_tokens", "inputTokenLimit"), 128_000)
    return model if name else {"data": [model], "models": [model], "has_more": False}


def _inputs(body: Json) -> list[Any]:
    """A list of numbers is one text, as tokens."""
    given = body["input"]
    return given if isinstance(given, list) and not isinstance(given[0], int) else [given]


def _embeddings(body: Json) -> Json:
    usual = _LARGE_DIMENSIONS if "large" in body.get("model", "") else _DIMENSIONS
    data = []
    for index, text in enumerate(_inputs(body)):
        vector = _vector(text, body.get("dimensions") or usual)
        packed = base64.b64encode(struct.pack(f"<{len(vector)}f", *vector)).decode()
        embedding = packed if body.get("encoding_format") == "base64" else vector
        data.append({"object": "embedding", "index": index, "embedding": embedding})
    usage = {"prompt_tokens": INPUT_TOKENS, "total_tokens": INPUT_TOKENS}
    return {"object": "list", "model": body.get("model", _MODEL), "data": data, "usage": usage}


def _vector(text: object, size: int) -> list[float]:
    """The same for the same text, and near every other, so that a search finds something."""
    random = Random(str(text))
    size = min(size, _MOST_DIMENSIONS)
    return [round(random.uniform(0.5, 1.5) / size**0.5, 6) for _ in range(size)]
