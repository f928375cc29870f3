"""The embedding model: where it lies, how it is fetched, and what is asked of it."""

from __future__ import annotations

import io
import logging
import re
import threading
import time
from collections import OrderedDict
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from lodger.config import Settings, cache_folder
from lodger.core.errors import LodgerError, UsageError, missing_extra
from lodger.core.record import headline
from lodger.core.text import digest
from lodger.meaning.spelling import spelling_likeness
from lodger.safe_files import write_atomically

if TYPE_CHECKING:
    from lodger.meaning.encoder import Encoder, Vectors

NO_MODEL = "none"
FILES = ("config.json", "sentencepiece.bpe.model", "model.safetensors")
RETRY_SECONDS = 86400  # after a failed download
REMEMBERED = 8000  # vectors, of 1.5 KB each
LISTS_KEPT = 8

log = logging.getLogger("lodger")


class Meaning:
    """Its methods may take seconds, so call them in a thread."""

    def __init__(self, settings: Settings) -> None:
        self.name = settings.embedding_model
        self._cache = cache_folder(settings.env) / "embeddings" / re.sub(r"\W+", "-", self.name)
        own = Path(self.name).expanduser()
        self._folder = own if own.is_absolute() else self._cache
        self._known: OrderedDict[str, Vectors] = OrderedDict()
        self._lock = threading.Lock()

    @property
    def ready(self) -> bool:
        """The model is at hand. The first true answer loads it."""
        return self._is_stored() and self._encoder is not None

    @property
    def is_missing(self) -> bool:
        """It is wanted, and a download is worth a try."""
        if self.name.lower() == NO_MODEL or self._folder != self._cache or self._is_stored():
            return False
        with suppress(OSError):
            if time.time() < (self._cache / "failed").stat().st_mtime + RETRY_SECONDS:
                return False
        return _has_libraries()

    def fetch(self, show_progress: bool = False) -> None:
        """Raises `LodgerError`, after which `is_missing` rests for a day."""
        if self.name.lower() == NO_MODEL or self._folder != self._cache:
            raise UsageError(
                f"LODGER_EMBEDDING_MODEL is {self.name}. Unset it to get the usual one."
            )
        if not _has_libraries():
            raise missing_extra("The embedding model", "local")
        from huggingface_hub import hf_hub_download
        from huggingface_hub.utils.tqdm import disable_progress_bars

        try:
            # Bars would pile up under a chat's own live line.
            with nullcontext() if show_progress else disable_progress_bars():
                for file in FILES:
                    hf_hub_download(self.name, file, local_dir=self._cache)
        except Exception as error:  # the hub's client fails in many ways
            with suppress(OSError):
                write_atomically(self._cache / "failed", b"")
            raise LodgerError(
                f"Can't download {self.name} ({headline(str(error))}), so lodger goes by words. "
                "`lodger setup --embeddings` tries again."
            ) from None

    def likeness(self, query: str, texts: Sequence[str]) -> list[float]:
        """Up to 1 for each text."""
        if not texts or not self.ready:
            return spelling_likeness(query, texts)
        rows = self.remembered([query, *texts])
        return [float(row @ rows[0]) for row in rows[1:]]

    def vectors(self, texts: Sequence[str]) -> Vectors:
        """A row of length 1 for each text. Only if `ready`."""
        assert self._encoder
        return self._encoder.encode(texts)

    def _is_stored(self) -> bool:
        return all((self._folder / file).is_file() for file in FILES)

    @cached_property
    def _encoder(self) -> Encoder | None:
        try:
            from lodger.meaning.encoder import Encoder

            encoder = Encoder(*(self._folder / file for file in FILES))
            encoder.encode([""])
        except (ImportError, LookupError, OSError, RuntimeError, ValueError) as error:
            log.warning("Can't use the embedding model in %s (%s).", self._folder, error)
            return None
        return encoder

    def remembered(self, texts: Sequence[str], lasting: bool = False) -> list[Vectors]:
        """As `vectors`, for texts that recur. Those of `lasting` ones go to disk."""
        if lasting:
            self._recall(texts)
        with self._lock:
            known = self._known
            new = [text for text in dict.fromkeys(texts) if text not in known]
            known.update(zip(new, self.vectors(new), strict=True))
            for text in texts:
                known.move_to_end(text)
            rows = [known[text] for text in texts]
            while len(known) > REMEMBERED:
                known.popitem(last=False)
            return rows

    def _recall(self, texts: Sequence[str]) -> None:
        """Spares each `lodger ask` the seconds that some hundred examples take."""
        import numpy as np

        if all(text in self._known for text in texts):
            return
        file = self._cache / f"{digest(ascii(texts), 16)}.npy"
        with suppress(EOFError, OSError, ValueError), self._lock:
            self._known.update(zip(texts, np.load(file), strict=True))
            return
        np.save(saved := io.BytesIO(), self.remembered(texts))
        with suppress(OSError):
            write_atomically(file, saved.getvalue())
            for old in sorted(self._cache.glob("*.npy"), key=lambda f: -f.stat().st_mtime)[
                LISTS_KEPT:
            ]:
                old.unlink()


def _has_libraries() -> bool:
    return all(map(find_spec, ("huggingface_hub", "sentencepiece")))
