import pytest

from dsh_memory import Memory
from tests.world import Clock, git


class Machine:
    def __init__(self, folder, clock):
        (folder / "project").mkdir(parents=True)
        self.root = folder / "home/memory"
        self.memory = Memory(folder / "project", home=folder / "home", clock=clock)

    def add(self, text, kind="prefs"):
        return self.memory.add(text, kind, "global")

    def sync(self, how="--no-rebase"):
        git(self.root, "add", ".")
        git(self.root, "commit", "--allow-empty", "-m", "memory")
        git(self.root, "pull", how, "--no-edit", "origin", "main")
        git(self.root, "push", "origin", "main")

    @property
    def texts(self):
        return sorted(note.text for note in self.memory.notes())


@pytest.fixture
def machines(tmp_path):
    clock, remote = Clock(), tmp_path / "remote.git"
    git(tmp_path, "init", "--bare", str(remote))
    laptop = Machine(tmp_path / "laptop", clock)
    git(tmp_path, "clone", str(remote), str(laptop.root))
    laptop.add("Likes tea")
    laptop.add("Likes walruses")
    git(laptop.root, "add", ".")
    git(laptop.root, "commit", "-m", "start")
    git(laptop.root, "push", "origin", "HEAD:main")
    git(tmp_path, "clone", str(remote), str(tmp_path / "desktop/home/memory"))
    desktop = Machine(tmp_path / "desktop", clock)
    yield laptop, desktop
    laptop.memory.close()
    desktop.memory.close()


def walruses(machine):
    return next(note.id for note in machine.memory.notes() if "walruses" in note.text)


def test_changes_on_both_machines_merge_and_search_follows_the_pull(machines):
    laptop, desktop = machines
    assert not laptop.memory.search("kayak")
    for machine, word in ((laptop, "violin"), (desktop, "kayak")):
        machine.add(f"Owns a {word}")
        machine.add(f"Bought the {word}", "events")
        machine.memory.publish(machine.add(f"Insured the {word}").id)
        machine.add("Said on both")
    laptop.sync(), desktop.sync(), laptop.sync()
    assert laptop.texts == desktop.texts and len(laptop.texts) == 9
    assert len(laptop.memory.search("kayak")) == 3
    assert laptop.memory.status().warnings == desktop.memory.status().warnings == []


@pytest.mark.parametrize("how", ["--no-rebase", "--rebase"])
@pytest.mark.parametrize("removal", ["remove", "forget"])
def test_a_note_removed_on_one_machine_stays_removed(machines, how, removal):
    laptop, desktop = machines
    getattr(laptop.memory, removal)(walruses(laptop))
    desktop.add("Owns a kayak")
    laptop.sync(how), desktop.sync(how), laptop.sync(how)
    assert "walruses" in (laptop.root / "long-term/prefs.md").read_text(), "the union merge brings the line back"
    assert laptop.texts == desktop.texts == ["Likes tea", "Owns a kayak"]
    assert not laptop.memory.search("walruses") and not desktop.memory.search("walruses")


def test_the_next_write_clears_a_revived_line_and_it_can_be_added_again(machines):
    laptop, desktop = machines
    laptop.memory.remove(walruses(laptop))
    desktop.add("Owns a kayak")
    laptop.sync(), desktop.sync()
    desktop.add("Owns a violin")
    assert "walruses" not in (desktop.root / "long-term/prefs.md").read_text()
    desktop.add("Likes walruses")
    desktop.sync(), laptop.sync()
    assert "Likes walruses" in laptop.texts


def test_an_edit_on_one_machine_leaves_one_version(machines):
    laptop, desktop = machines
    laptop.memory.edit(walruses(laptop), "Likes seals")
    desktop.add("Owns a kayak")
    laptop.sync(), desktop.sync()
    assert desktop.texts == ["Likes seals", "Likes tea", "Owns a kayak"]


def test_a_removed_line_typed_again_by_hand_counts(machines):
    laptop, _ = machines
    path = laptop.root / "long-term/prefs.md"
    before = path.read_bytes()
    laptop.memory.remove(walruses(laptop))
    laptop.sync()
    path.write_bytes(before)
    assert "Likes walruses" in laptop.texts
