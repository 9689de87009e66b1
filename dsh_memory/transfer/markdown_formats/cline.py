"""A memory bank of Cline, or of Roo Code, which adds a log of decisions."""

from __future__ import annotations

import re

from dsh_memory.store.records import Kind
from dsh_memory.transfer.markdown_formats import File, Reading

NAME = "Cline"
_LASTING: dict[str, Kind] = {
    "projectbrief.md": "projects",
    "productcontext.md": "projects",
    "systempatterns.md": "facts",
    "techcontext.md": "facts",
    "decisionlog.md": "decisions",
}


def read(file: File) -> Reading | None:
    name = file.name.name.lower()
    if name in _LASTING:  # its title only repeats its name
        return Reading(re.sub(r"\A\ufeff?\s*# .*", "", file.text), _LASTING[name])
    if name == "activecontext.md" or (name == "progress.md" and any(map(file.is_beside, _LASTING))):
        return Reading(prose=file.text)  # where the work stood, which would not stay true as notes
    return None
