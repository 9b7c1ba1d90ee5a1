"""The glossary's entries, as help beside a chart."""

import re
from collections.abc import Sequence
from functools import cache

from probing.core import paths

FILE = paths.ASSETS / "glossary.md"


@cache
def entries() -> dict[str, str]:
    _, *parts = re.split(r"(?m)^## (.+)\n", FILE.read_text(encoding="utf-8"))
    return {
        term: " ".join(text.split()) for term, text in zip(parts[::2], parts[1::2], strict=True)
    }


def explain(terms: Sequence[str]) -> str | None:
    if not terms:
        return None
    said = [f"**{term}.** {entries()[term]}" for term in terms]
    return "\n\n".join([*said, "[The whole glossary](lessons?lesson=glossary)"])
