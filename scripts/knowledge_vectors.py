"""A vector for each word, such that a name's sum points as all-MiniLM-L6-v2's vector for the name does.

Users then need no model. Each name is fitted to the mean of its own vector and its term's, which teaches the words
of synonyms to agree.
"""

from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl
from knowledge_sources import pinned_file
from scipy import sparse

from l2g.knowledge.plain_words import words_of

DIMENSIONS = 112
EMBEDDED_NAMES, FITTED_NAMES = 3, 8
"""Of each term. Further names take the term's vector."""
OWN_WEIGHT = 0.5
"""How firmly a word is held to the vector that it has alone, in names."""
LEVELS = 15
BATCH = 64


def unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9)


def embed(folder: Path, texts: list[str]) -> np.ndarray:
    """The model's vectors. They take minutes, so they are kept in the folder for the next build."""
    saved, schema = folder / "embedded.parquet", {"text": pl.String, "vector": pl.Array(pl.Float32, 384)}
    known = pl.read_parquet(saved) if saved.exists() else pl.DataFrame(schema=schema)
    if missing := sorted(set(texts) - set(known["text"])):
        known = pl.concat([known, pl.DataFrame([pl.Series(missing), pl.Series(run_model(folder, missing))], schema)])
        known.write_parquet(saved, compression="uncompressed")
    return pl.DataFrame({"text": texts}).join(known, on="text", maintain_order="left")["vector"].to_numpy()


def run_model(folder: Path, texts: list[str]) -> np.ndarray:
    import onnxruntime
    import tokenizers

    tokenizer = tokenizers.Tokenizer.from_file(str(pinned_file(folder, "tokenizer.json")))
    tokenizer.no_padding()
    tokenizer.enable_truncation(32)
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    model = onnxruntime.InferenceSession(pinned_file(folder, "model_quantized.onnx"), settings)
    tokens = [encoded.ids for encoded in tokenizer.encode_batch(texts)]
    lengths, vectors = np.array([len(ids) for ids in tokens]), np.zeros((len(texts), 384), np.float32)
    for length in np.unique(lengths):
        alike = np.flatnonzero(lengths == length)
        for batch in np.split(alike, range(BATCH, len(alike), BATCH)):
            ids = np.array([tokens[at] for at in batch])
            feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
            vectors[batch] = model.run(None, feed)[0].mean(axis=1)
    return unit(vectors)


def incidence(lists: list[list[int]], width: int) -> sparse.csr_array:
    starts = np.r_[0, np.cumsum([len(items) for items in lists])]
    items = np.array([item for items in lists for item in items])
    return sparse.csr_array((np.ones(len(items), np.float32), items, starts), (len(lists), width))


def solve(matrix: sparse.csr_array, right: np.ndarray, steps: int = 30) -> np.ndarray:
    """Preconditioned conjugate gradients for all columns at once; SciPy's takes one column at a time."""
    diagonal = matrix.diagonal()[:, None]
    solution, residual = np.zeros_like(right), right.copy()
    direction = residual / diagonal
    size = (residual * direction).sum(axis=0)
    for _ in range(steps):
        image = matrix @ direction
        step = size / (direction * image).sum(axis=0)
        solution += step * direction
        residual -= step * image
        size, before = (residual * residual / diagonal).sum(axis=0), size
        direction = residual / diagonal + size / before * direction
    return solution


def word_table(folder: Path, terms: list[list[str]]) -> pl.DataFrame:
    """The vocabulary of some terms, each of which is a list of names."""
    counts = Counter(word for names in terms for word in {word for name in names for word in words_of(name)})
    words = sorted(counts, key=lambda word: (-counts[word], word))
    rows = {word: row for row, word in enumerate(words)}
    terms = [list(dict.fromkeys(name.lower() for name in names))[:FITTED_NAMES] for names in terms]
    texts = sorted({name for names in terms for name in names[:EMBEDDED_NAMES]})
    places = {text: place for place, text in enumerate(texts)}

    of_texts, of_words = (vectors - vectors.mean(axis=0) for vectors in (embed(folder, texts), embed(folder, words)))
    axes = np.linalg.eigh(of_texts.T @ of_texts)[1][:, ::-1][:, :DIMENSIONS]
    of_texts, of_words = of_texts @ axes, unit(of_words @ axes)
    embedded = [[places[name] for name in names[:EMBEDDED_NAMES]] for names in terms]
    of_terms = unit(incidence(embedded, len(texts)) @ of_texts)

    names = [name for names in terms for name in names]
    own = incidence([[places[name]] if name in places else [] for name in names], len(texts)) @ unit(of_texts)
    targets = unit(own + np.repeat(of_terms, [len(names) for names in terms], axis=0))
    bags = incidence([sorted({rows[word] for word in words_of(name)}) for name in names], len(words))
    bags = (bags * np.maximum(bags.sum(axis=1), 1)[:, None] ** -0.5).tocsr()
    normal = bags.T @ bags + OWN_WEIGHT * sparse.eye_array(len(words), dtype=np.float32)
    vectors = solve(normal.tocsr(), bags.T @ targets + OWN_WEIGHT * of_words)

    scale = np.abs(vectors).max(axis=1) / LEVELS
    return pl.DataFrame(
        {
            "word": words,
            "rarity": np.log(len(terms) / np.array([counts[word] for word in words])).astype(np.float32),
            "scale": scale.astype(np.float32),
            "vector": np.rint(vectors / scale[:, None]).astype(np.int8),
        }
    )
