"""An overview's summary as text for a terminal or a notebook."""

import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from chessdask.errors import printable

_WIDTH, _MARGIN = 100, 15
_MOST_FILES = 10
_MOST_PERIODS = 24
_GLUE = "\N{NO-BREAK SPACE}"  # keeps a value on one line with its count


def as_text(summary: dict[str, Any]) -> str:
    """One labelled paragraph for each kind of fact that the summary has."""
    outcomes = ", ".join(f"{summary[name]:,} {name}" for name in ("stored", "duplicates", "filtered", "rejected"))
    paragraphs: dict[str, Iterable[str]] = {
        "Dataset": [summary["dataset"]],
        "Records": [f"{summary['read']:,} read: {outcomes}; {summary['flagged']:,} of the stored are flagged"],
        "Sources": _first_few([_source(source) for source in summary["sources"]]),
        "Not PGN": _first_few(summary["skipped_files"]),
        "Selected": [f"{summary['selected']:,} games with {summary['selection']}"] if summary["selection"] else [],
        **(_games(summary) if summary["selected"] else {}),
        "Rejected": _defects(summary["rejected_by_reason"]),
    }
    return "\n".join(line for label, lines in paragraphs.items() for line in _labelled(label, lines))


def _games(summary: dict[str, Any]) -> dict[str, Iterable[str]]:
    ratings = [f"{name}{_GLUE}{value}" for name, value in summary["ratings"].items() if name != "recorded"]
    dates = [f"{summary['first_date']} to {summary['last_date']}", _counts(_periods(summary["months"]))]
    kinds = ("sites", "speeds", "time_controls", "variants", "results")
    return {
        "Dates": dates if summary["months"] else ["none recorded"],
        "Dated to the": [_counts(summary["date_precisions"])],
        **{kind.replace("_", " ").capitalize(): [_counts(summary[kind])] for kind in kinds},
        "Ratings": [", ".join(ratings) or "none recorded"],
        "Flagged": _defects(summary["flagged_by_reason"]),
    }


def _periods(months: dict[str, int]) -> dict[str, int]:
    """Games by month, or by year or decade where that would be too long a list."""
    for digits, ending in ((7, ""), (4, ""), (3, "0s")):
        periods: Counter[str] = Counter()
        for month, count in months.items():
            periods[month[:digits] + ending] += count
        if len(periods) <= _MOST_PERIODS:
            break
    return periods


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{name} ({count:,})".replace(" ", _GLUE) for name, count in counts.items())


def _source(source: dict[str, Any]) -> str:
    notes = [note for note in ("synthetic", "truncated") if source[note]]
    notes += [f"kept only {name} {value}" for name, value in source["filter"].items()]
    return "; ".join([f"{source['name']}: {source['read']:,} read", *notes])


def _first_few(lines: list[str]) -> list[str]:
    rest = len(lines) - _MOST_FILES
    return lines[:_MOST_FILES] + [f"and {rest:,} more"] * (rest > 0)


def _defects(reasons: dict[str, Any]) -> Iterator[str]:
    for reason, found in reasons.items():
        yield f"{reason} ({found['games']:,})"
        for place in found["places"]:
            frame = f" of the frame at byte {place['source_frame']:,}" if place["source_frame"] else ""
            yield f"  {place['source']}, byte {place['source_offset']:,}{frame}"


def _labelled(label: str, lines: Iterable[str]) -> Iterator[str]:
    wrapper = textwrap.TextWrapper(_WIDTH - _MARGIN, break_long_words=False, break_on_hyphens=False)
    for row, text in enumerate(text for line in lines for text in wrapper.wrap(line)):
        yield f"{'' if row else label:<{_MARGIN}}{printable(text.replace(_GLUE, ' '))}"
