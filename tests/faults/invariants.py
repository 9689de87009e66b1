"""Nothing acknowledged is lost or doubled, what was cut short happened wholly or not at all, and everything opens."""

import shutil
from collections import Counter, defaultdict

from dsh_memory.store import handoffs, ledger, safety_copy, turns, work
from dsh_memory.store.layer import Layer
from tests.faults import worker
from tests.faults.worker import sentence


def check(folder, lines):
    """`lines` are what the workers printed. Returns the names of the steps that it ran again."""
    words, marks = [line.split() for line in lines], defaultdict(set)
    begun = {parts[1]: parts[2] for parts in words if parts[0] == "begin"}
    for mark, name, *_ in words:
        marks[name].add(mark)
    runtime, project = worker.open_runtime(folder), folder / "project"
    cut_off = [name for name in begun if "started" in marks[name] and "done" not in marks[name]]
    for name in cut_off:
        worker.Step(runtime, folder, name).again(begun[name])
        marks[name].add("done")
    memory, layer = runtime.memory(project), runtime.context(project).project
    assert memory.distill().pending == 0
    memory.prune()
    found = Found(folder, memory, layer)
    for name, kind in begun.items():
        check_step(found, kind, name, marks[name])
    assert not [remark for remark in memory.remarks().values() if remark.doubt], "every late check has been made"
    assert memory.status().warnings == []
    memory.run_due("copy")
    assert contents(safety_copy.current(layer)) == contents(layer)
    uncached = Layer("project", layer.root, layer.settings, folder / "new", layer.machine, None)
    assert from_the_ledger(layer) == from_the_ledger(uncached)
    shutil.rmtree(folder / "new", ignore_errors=True)
    runtime.close()
    assert not [p for p in folder.glob("**/memory/**/*") if p.suffix == ".tmp" or p.name == "unfinished.json"]
    return cut_off


class Found:
    def __init__(self, folder, memory, layer):
        def text(*patterns):
            return "".join(path.read_text() for pattern in patterns for path in folder.glob(pattern))

        self.memory, self.layer = memory, layer
        self.notes = text("project/memory/facts.md", "project/MEMORY.md", "home/memory/long-term/facts.md")
        self.diary, self.handoffs = text("project/memory/diary/*.md"), text(f"project/memory/{handoffs.FOLDER}/*.md")
        self.logged = Counter(m.session for day in turns.logged_days(layer) for m in turns.on_day(layer, day))
        self.trust = {note.text: note.trust for note in memory.notes()}
        self.held = [candidate.note.text for candidate in memory.review(1000) if candidate.note.text not in self.trust]
        files = (path for place in ("home", "project") for path in (folder / place).rglob("*") if path.is_file())
        self.bytes = {str(path): path.read_bytes() for path in files}


def check_step(found, kind, name, marks):
    text, new, step = sentence(name), sentence(f"{name}e"), (kind, name, marks)
    count, edited, logged, is_done = (
        found.notes.count(text),
        found.notes.count(new),
        found.logged[name],
        "done" in marks,
    )
    if kind == "turn":
        assert count in ({1} if is_done else {0, 1}), step
        assert (found.diary.count(text), found.handoffs.count(text)) == (count, count), step
        assert (logged, len(work.read(found.layer, name))) == (2 * count, 2 * count), step
    elif kind == "ingest":
        assert logged in ({3} if is_done else {0, 3}), step
    elif kind == "stream":
        assert logged == worker.STREAMED * is_done, step
    elif kind == "forget":
        assert not is_done or not [path for path, data in found.bytes.items() if f"{name}secret".encode() in data], step
    elif kind in ("remove", "undo", "prune"):
        assert count in ({0} if is_done else {0, 1}), step
    elif kind == "tool":
        assert count in ({1} if "proposed" in marks else {0, 1}), step
        assert not count or found.trust[text] == "quoted", step
    elif kind not in ("distil", "restore", "relocate"):
        assert count + edited in ({1} if "added" in marks else {0, 1}), step
        assert not is_done or edited == (kind in ("edit", "correct", "approve")), step
        assert "proposed" not in marks or edited + found.held.count(new) == 1, step
    if count and kind != "prune":
        query = f"cue{name}" if kind == "cues" and is_done else name
        assert text in [hit.text for hit in found.memory.search(query) if hit.source == "note"], step


def contents(layer):
    return {name: layer.data(name) for name in safety_copy.files(layer)}


def from_the_ledger(layer):
    known = ledger.read(layer)
    return [dict(table) for table in (known.cues, known.held, known.doubts, known.evidence)], list(known.changes)
