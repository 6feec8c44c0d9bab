"""Finding, loading and running a transformers model. Nothing else in the package imports torch."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from importlib.util import find_spec
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import numpy as np

from peerrank.backends.cache import Batches
from peerrank.errors import InputError, PeerrankError
from peerrank.progress import report
from peerrank.wording import counted, quoted

# A CPU is fastest while a batch's activations stay in its cache; a GPU wants to be kept full.
_CPU_BATCH_TOKENS, _GPU_BATCH_TOKENS = 384, 8192
_SORTED_TOGETHER = 20_000


class Network:
    """A model named by its hub name or folder. The weights are loaded on first use."""

    def __init__(self, name: str | PathLike[str], auto_class: str) -> None:
        if not (find_spec("torch") and find_spec("transformers")):
            raise PeerrankError(
                "The embedding and nli measures need the extra peerrank[semantic]. "
                'In the folder that peerrank was installed from, run: pip install ".[semantic]"'
            )
        self.name = fspath(name)
        self._auto_class = auto_class
        self._local = Path(self.name).is_dir()
        with _explained(self.name):
            config = self._file("config.json")
            self.config: dict[str, Any] = json.loads(config.read_text(encoding="utf-8"))
        self._folder = config.parent

    @property
    def version(self) -> Any:
        """Changes whenever the weights may have: a hub's commit, or the sizes and times of a folder's files."""
        if not self._local:
            return self.name, self._folder.name
        files = sorted(path for path in self._folder.resolve().iterdir() if path.is_file())
        return [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in files]

    def optional_json(self, name: str) -> dict[str, Any]:
        """One of the model's further settings files, or nothing if it has none."""
        from huggingface_hub.errors import EntryNotFoundError

        with _explained(self.name):
            try:
                return dict(json.loads(self._file(name).read_text(encoding="utf-8")))
            except (FileNotFoundError, EntryNotFoundError):
                return {}

    def run(self, inputs: Sequence[Any], read: Callable[[Any, Any], Any], longest: int | None = None) -> Batches:
        """Run texts, or pairs of texts, in batches of like length, so that little padding is computed.

        `read` takes the model's output and the attention mask. One more column tells whether the input was truncated.
        """
        import torch

        tokenizer, model = _load(self.name, self._auto_class, str(self.version))
        # RoBERTa's family counts two unusable positions; a tokenizer without a limit reports a huge one.
        positions = self.config.get("max_position_embeddings", 514)
        longest = min(longest or positions, tokenizer.model_max_length, positions - positions % 8)
        budget = _CPU_BATCH_TOKENS if model.device.type == "cpu" else _GPU_BATCH_TOKENS
        for offset in range(0, len(inputs), _SORTED_TOGETHER):
            some = list(inputs[offset : offset + _SORTED_TOGETHER])
            lengths = np.array([len(ids) for ids in tokenizer(some, truncation=True, max_length=longest + 1).input_ids])
            for places in _batches(lengths, budget):
                batch = tokenizer(
                    [some[place] for place in places],
                    padding=True,
                    truncation=True,
                    max_length=longest,
                    return_tensors="pt",
                ).to(model.device)
                with torch.inference_mode():
                    rows = read(model(**batch), batch["attention_mask"]).float().cpu().numpy()
                yield [offset + place for place in places], np.column_stack([rows, lengths[places] > longest])

    def _file(self, name: str) -> Path:
        from huggingface_hub import hf_hub_download

        return Path(self.name, name) if self._local else Path(hf_hub_download(self.name, name))


def truncation_warnings(truncated: set[str], noun: str, model: str) -> list[str]:
    if not truncated:
        return []
    return [
        f"Truncated to the length that {model} reads: {counted(len(truncated), noun)}, "
        f"such as {quoted(min(truncated))}. The rest of the text was not compared."
    ]


@lru_cache(maxsize=2)
def _load(name: str, auto_class: str, version: str) -> tuple[Any, Any]:
    """The tokenizer and the model. They are kept, by `version`, for a caller that measures many files."""
    report(f"Loading {name}")
    import torch
    import transformers

    with _explained(name), _silenced():
        tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        model, loading = getattr(transformers, auto_class).from_pretrained(name, output_loading_info=True)
    # transformers fills missing weights with random numbers, and the scores would be noise.
    if any("classif" in key or "pooler" not in key for key in loading["missing_keys"]):
        raise InputError(f"--model {quoted(name, 200)} lacks weights that this measure needs.")
    if tokenizer.pad_token is None:
        raise InputError(f"--model {quoted(name, 200)} has no padding token, so it cannot run in batches.")
    tokenizer.padding_side = "right"
    for module in model.modules():
        if type(module).__name__ == "DisentangledSelfAttention" and hasattr(module, "pos_ebd_size"):
            module.register_forward_pre_hook(_only_nearby_positions, with_kwargs=True)
    device = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    return tokenizer, model.float().to(device).eval()


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The hub client, the tokenizers and the weight readers each have their own errors.
        cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        raise InputError(
            f"Cannot load the model {quoted(name, 200)}: {cause}. "
            "--model takes the name of a model on the Hugging Face hub, or a folder that holds one."
        ) from error


def _batches(lengths: Any, budget: int) -> Iterator[list[int]]:
    """Longest first, so that a lack of memory shows at once."""
    order = np.argsort(-lengths, kind="stable").tolist()
    start = 0
    while start < len(order):
        size = max(1, budget // max(1, int(lengths[order[start]])))
        yield order[start : start + size]
        start += size


def _only_nearby_positions(attention: Any, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    """Spare DeBERTa the relative positions that a batch is too short to use. The output is unchanged.

    Every layer projects and scores all 512 of them, which for short texts is half of the work.
    """
    table = keywords.get("rel_embeddings")
    if table is None or not args:
        return None
    middle = len(table) // 2
    attention.pos_ebd_size = reach = min(args[0].shape[1], middle)
    return args, keywords | {"rel_embeddings": table[middle - reach : middle + reach]}


@contextmanager
def _silenced() -> Iterator[None]:
    """The library never prints, and transformers would."""
    from transformers.utils import logging

    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
