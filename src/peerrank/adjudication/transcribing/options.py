"""Declares the options of `transcribe`."""

from dataclasses import dataclass

from peerrank.backends.options import AnnotatorOptions, annotator_option
from peerrank.errors import OptionError
from peerrank.options import Location, ProgressOption, option
from peerrank.wording import listed

SCAN_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".pdf")


@dataclass(frozen=True, kw_only=True, eq=False)
class TranscribeOptions(AnnotatorOptions, ProgressOption):
    """Who reads the scans, and whether as running text or as tables."""

    annotator: tuple[str, ...] = annotator_option(
        "tesseract, rapidocr, a vision model as MODEL@URL, or one that also sees an engine's text as "
        "tesseract+MODEL@URL; NAME= may stand before each. A key is $PEERRANK_API_KEY_NAME, else $PEERRANK_API_KEY"
    )
    columns: tuple[str, ...] = option((), "the scans are tables with these columns (default: running text)", "NAME,...")
    prompt: Location | None = option(None, "a text file of instructions for the models, in place of ours", "FILE")
    language: str = option("eng", "the language for Tesseract, such as deu or eng+fra", "CODE")
    max_side: int = option(2048, "a larger page is scaled down to this for the models", "PIXELS", least=64)

    def __post_init__(self) -> None:
        super().__post_init__()
        names = {name.strip().casefold() for name in self.columns}
        if len(names) < len(self.columns) or "" in names:
            raise OptionError(f"--columns must list different names, not {listed(self.columns, 30)}.")
        if self.prompt is not None and not any(annotator.model for annotator in self.annotators):
            raise OptionError("--prompt is for models, but no --annotator is a model.")
        if self.language != "eng" and not any(annotator.engine == "tesseract" for annotator in self.annotators):
            raise OptionError("--language is for Tesseract, and no --annotator uses it.")
