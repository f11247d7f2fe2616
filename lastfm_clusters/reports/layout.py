"""Plain-text layout for 80 columns. Control characters are replaced, so no name can act on a terminal."""

from collections.abc import Iterable, Sequence

from rich.cells import cell_len, chop_cells

from ..text import sanitize_text

LINE_WIDTH = 80
INDENT = "    "
COLUMN_GAP = "  "
MIN_COLUMN_WIDTH = 8
DEFAULT_LABEL_WIDTH = 22
# Every printable character below this code point is one column wide.
FIRST_COMBINING_CHARACTER = "\u0300"


def measure_width(text: str) -> int:
    """Return the number of terminal columns that `text` occupies."""
    if text.isascii() or max(text) < FIRST_COMBINING_CHARACTER:
        return len(text)
    return cell_len(text)


def truncate_text(text: str, max_width: int) -> str:
    """Return sanitized `text`, cut with an ellipsis if it exceeds `max_width` columns."""
    text = sanitize_text(text)
    if measure_width(text) <= max_width:
        return text
    return chop_cells(text, max_width - 1)[0].rstrip() + "…"


def wrap_items(items: Iterable[str], prefix: str = "", separator: str = " ·", max_width: int = LINE_WIDTH) -> list[str]:
    """Return `items` as lines with a hanging indent after `prefix`. Split only items longer than a line."""
    indent_width = measure_width(prefix)
    available_width = max_width - indent_width - len(separator)
    lines: list[str] = []
    used_width = 0
    for item in map(sanitize_text, items):
        if lines:
            lines[-1] += separator
        item_width = measure_width(item)
        extended_width = used_width + len(separator) + 1 + item_width
        if lines and extended_width <= available_width:
            lines[-1] += " " + item
            used_width = extended_width
        elif item_width <= available_width:
            lines.append(item)
            used_width = item_width
        else:
            lines += wrap_text(item, max_width=available_width) or [""]
            used_width = measure_width(lines[-1])
    return [(" " * indent_width if index else prefix) + line for index, line in enumerate(lines)]


def wrap_text(text: str, prefix: str = "", max_width: int = LINE_WIDTH) -> list[str]:
    """Return `text` as word-wrapped lines with a hanging indent after `prefix`; no lines if it is blank."""
    available_width = max_width - measure_width(prefix)
    words = []
    for word in text.split():
        if measure_width(word) <= available_width:
            words.append(word)
        else:
            words += chop_cells(word, available_width)
    return wrap_items(words, prefix, separator="", max_width=max_width)


def format_labeled_list(label: str, items: Iterable[str], label_width: int = DEFAULT_LABEL_WIDTH) -> list[str]:
    """Return lines with `items` beside `label`, or below it if it does not fit in `label_width`."""
    prefix = sanitize_text(INDENT + label)
    padding = label_width - measure_width(prefix)
    if padding > 1:
        return wrap_items(items, prefix + " " * padding)
    return [*wrap_text(label, INDENT), *wrap_items(items, " " * label_width)]


def format_table(rows: Iterable[Sequence[str]], alignments: str) -> list[str]:
    """Return one line for each row, truncating the widest columns to fit LINE_WIDTH.

    `alignments` has one character for each column: "<" for left, ">" for right.
    """
    # rich's Table is not used: it takes 0.5 s for the 240 rows of a 20-year timeline, and 30 ms to import.
    cells = [list(map(sanitize_text, row)) for row in rows]
    widths = [max(map(measure_width, column)) for column in zip(*cells, strict=True)]
    while sum(widths) + len(COLUMN_GAP) * (len(widths) - 1) > LINE_WIDTH and max(widths) > MIN_COLUMN_WIDTH:
        widths[widths.index(max(widths))] -= 1
    return [COLUMN_GAP.join(map(_pad_cell, row, widths, alignments)) for row in cells]


def _pad_cell(text: str, width: int, alignment: str) -> str:
    text = truncate_text(text, width)
    padding = " " * (width - measure_width(text))
    return text + padding if alignment == "<" else padding + text


def format_bar(fraction: float, max_width: int) -> str:
    """Return a bar of `fraction` of `max_width` columns, and at least one if `fraction` is positive."""
    min_width = 1 if fraction > 0 else 0
    return "█" * max(round(fraction * max_width), min_width)


def join_paragraphs(*paragraphs: Iterable[str]) -> str:
    """Join the non-empty lists of lines with blank lines, and strip trailing spaces."""
    texts = ("\n".join(line.rstrip() for line in lines) for lines in paragraphs)
    return "\n\n".join(text for text in texts if text) + "\n"


def truncate_list(items: Sequence[str], limit: int | None) -> Sequence[str]:
    """Replace the items after `limit` with their count, if there are at least two."""
    if limit is None or len(items) <= limit + 1:
        return items
    return [*items[:limit], f"and {len(items) - limit:,} more"]
