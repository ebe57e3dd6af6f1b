"""The manifest: the one file that says what a dataset holds."""

import hashlib
import json
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from chessdask.errors import ChessdaskError
from chessdask.locations import Location

FORMAT_VERSION = 1
MANIFEST_NAME = "manifest.json"


@dataclass(frozen=True)
class Part:
    """One immutable Parquet file. Times are milliseconds since 1970, and None if no row has a date."""

    path: str  # from the dataset's folder: under games/, duplicates/ or rejected/
    rows: int
    first_time: int | None = None
    last_time: int | None = None
    lowest_key: int | None = None
    highest_key: int | None = None
    undated: int = 0
    without_id: int = 0
    with_fide_id: int = 0
    flagged: int = 0


@dataclass(frozen=True)
class Source:
    """One input that was ingested."""

    name: str
    size: int | None = None
    stamp: str | None = None  # its modification time or ETag
    filter: dict[str, Any] = field(default_factory=dict)
    read: int = 0
    filtered: int = 0
    rejected: int = 0
    truncated: bool = False
    synthetic: bool = False


@dataclass(frozen=True)
class Manifest:
    parts: tuple[Part, ...] = ()
    sources: tuple[Source, ...] = ()
    skipped: tuple[str, ...] = ()  # files in folders and archives that were not PGN
    aliases: dict[str, str] = field(default_factory=dict)

    def parts_in(self, folder: str) -> list[Part]:
        return [part for part in self.parts if part.path.startswith(f"{folder}/")]

    @property
    def counts(self) -> dict[str, int]:
        """read = stored + duplicates + filtered + rejected; the flagged are among the stored."""
        return {
            "read": sum(source.read for source in self.sources),
            "stored": sum(part.rows for part in self.parts_in("games")),
            "duplicates": sum(part.rows for part in self.parts_in("duplicates")),
            "filtered": sum(source.filtered for source in self.sources),
            "rejected": sum(source.rejected for source in self.sources),
            "flagged": sum(part.flagged for part in self.parts_in("games")),
        }

    @property
    def dates(self) -> list[str]:
        """The first and last day (UTC) of the stored games, or nothing if none has a date."""
        ends = [end for part in self.parts_in("games") for end in (part.first_time, part.last_time) if end is not None]
        return [str(np.datetime64(pick(ends), "ms").astype("M8[D]")) for pick in (min, max) if ends]

    @property
    def fingerprint(self) -> str:
        """Changes whenever the dataset does."""
        return hashlib.sha256(self._to_json()).hexdigest()[:16]

    def _to_json(self) -> bytes:
        content = {"chessdask_format": FORMAT_VERSION, "counts": self.counts, **vars(self)}
        return json.dumps(content, default=vars).encode()

    def write(self, dataset: Location) -> None:
        (dataset / MANIFEST_NAME).write_bytes(self._to_json())

    @classmethod
    def read(cls, dataset: Location) -> "Manifest":
        location = dataset / MANIFEST_NAME
        try:
            content = json.loads(location.read_bytes())
            if (version := content["chessdask_format"]) > FORMAT_VERSION:
                raise ChessdaskError(f"{dataset} has format {version}, which needs a newer chessdask.")
            parts = tuple(Part(**part) for part in content["parts"])
            sources = tuple(Source(**source) for source in content["sources"])
            return cls(parts, sources, tuple(content["skipped"]), content["aliases"])
        except (FileNotFoundError, NotADirectoryError):
            cause = f"it has no {MANIFEST_NAME}" if dataset.exists() else "it does not exist"
            raise ChessdaskError(f"{dataset} is not a dataset: {cause}. `chessdask ingest` makes one.") from None
        except (json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError):
            raise ChessdaskError(f"{location} is damaged, or is not a chessdask manifest.") from None
