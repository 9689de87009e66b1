"""Real git commands between turns. DSH_MEMORY_TEST_GIT_SEEDS=200 is the long mode."""

import os
import random

import pytest

from tests.world import git

OLD_NAMES = (".gitignore", ".gitattributes", ".format", ".removed", "facts.md", "decisions.md", "lessons.md")
OLD_RULES = "# dsh-memory\n*\n" + "".join(f"!/{name}\n" for name in OLD_NAMES)
KINDS = ("new", "old", "old and committed")


def commit(folder):
    git(folder, "add", "-A")
    git(folder, "commit", "--allow-empty", "-m", "work")


def would_stage(folder):
    return {line[5:-1] for line in git(folder, "add", "-A", "--dry-run").splitlines() if line.startswith("add")}


def begin(world, kind):
    """A repository with a branch `older` from before its memory. An old one is as the first release left it."""
    git(world.project, "init")
    commit(world.project)
    git(world.project, "branch", "older")
    world.memory.add("The first fact")
    world.memory.add("A private liking", "prefs")
    world.say("private words")
    if kind != "new":
        world.write(".gitignore", OLD_RULES)
        (world.project / ".git/info/exclude").write_text("*.log")
    if kind == "old and committed":
        commit(world.project)
    world.restart()
    world.memory.notes()


@pytest.mark.parametrize("kind", KINDS[:2])
def test_git_sees_nothing_of_memory_that_it_does_not_track_yet(world, kind):
    begin(world, kind)
    world.learn("Dana is putting Bob on a PIP")
    assert would_stage(world.project) == set()
    world.memory.publish(world.memory.add("We use uv").id)
    assert would_stage(world.project) == {"MEMORY.md"}


def test_a_project_that_tracks_its_notes_goes_on_doing_so(world):
    begin(world, "old and committed")
    assert git(world.project, "status", "--short") == ""
    world.memory.add("Another fact")
    assert would_stage(world.project) == {"memory/facts.md"}
    assert (world.project / ".git/info/exclude").read_text().startswith("*.log\n")


def test_a_note_that_is_learnt_never_stands_in_the_way_of_a_switch(world):
    begin(world, "old and committed")
    note = world.learn("The queue is called hopper")
    git(world.project, "switch", "older")
    git(world.project, "switch", "main")
    git(world.project, "branch", "-D", "older")
    world.memory.edit(note.id, "The queue is called chute")
    assert would_stage(world.project) == set() and "The queue is called chute" in world.texts()
    git(world.project, "branch", "twin")
    world.learn("The cache is called larder")
    git(world.project, "switch", "twin")
    assert would_stage(world.project) == {"memory/facts.md"}


def test_a_note_in_local_is_found_by_cues_that_come_later(world):
    world.say("hello")
    world.write("local/facts.md", "- The kiln is blue\n")
    assert world.memory.search("kiln")
    world.model.cues = {"The kiln is blue": ["pottery"]}
    world.memory.run_due("cues")
    assert [hit.text for hit in world.memory.search("pottery")] == ["The kiln is blue"]


def test_notes_made_on_an_older_branch_survive_the_switch_back(world):
    begin(world, "old and committed")
    git(world.project, "switch", "older")
    assert would_stage(world.project) == set()
    note = world.learn("The old release needs Python 3.8")
    assert would_stage(world.project) == set()
    git(world.project, "switch", "main")
    assert note in world.memory.notes() and world.memory.search("old release")[0].note == note
    world.memory.remove(note.id)
    assert note.text not in world.texts() and git(world.project, "status", "--short") == ""


def test_a_stash_of_tracked_notes_pops_after_new_ones(world):
    begin(world, "old and committed")
    world.memory.add("Before the stash")
    git(world.project, "stash", "-u")
    world.memory.add("During the stash")
    git(world.project, "stash", "pop")
    assert {"Before the stash", "During the stash"} <= set(world.texts())


def test_a_stash_made_before_the_upgrade_pops(world):
    begin(world, "old")
    world.write(".gitignore", OLD_RULES)
    (world.project / ".git/info/exclude").unlink()
    git(world.project, "stash", "-u")
    world.learn("During the stash")
    assert would_stage(world.project) == set()
    git(world.project, "stash", "pop")
    assert {"The first fact", "During the stash"} <= set(world.texts())


def test_a_stash_of_everything_pops_and_the_two_parts_can_be_joined(world):
    begin(world, "new")
    git(world.project, "stash", "--all")
    world.learn("During the stash")
    git(world.project, "stash", "pop")
    assert "relocate inside" in world.command("list")
    world.command("relocate inside")
    assert {"The first fact", "During the stash"} <= set(world.texts()) and not world.memory.status().warnings


def pull_over_the_facts(world):
    begin(world, "new")
    world.runtime.tick()
    theirs = world.folder / "theirs"
    git(world.folder, "clone", str(world.project), str(theirs))
    (theirs / "memory").mkdir()
    (theirs / "memory/facts.md").write_text("- A teammate's fact\n")
    commit(theirs)
    git(world.project, "pull", str(theirs), "main")


def test_forget_reaches_a_note_that_a_pull_has_just_overwritten(world):
    pull_over_the_facts(world)
    assert world.memory.forget("The first fact").remaining == []
    assert not [path for path in world.home.rglob("*.md") if "The first fact" in path.read_text()]


def test_notes_that_a_pull_overwrites_can_be_restored_and_stay_private(world):
    pull_over_the_facts(world)
    world.runtime.tick()
    assert "restore" in world.command("list")
    world.command("restore")
    assert {"The first fact", "A teammate's fact"} <= set(world.texts()) and would_stage(world.project) == set()


def test_a_home_folder_in_a_repository_shows_no_copy_and_no_working_state(world):
    git(world.folder, "init")
    world.learn("private words")
    world.runtime.tick()
    (world.home / "memory/.gitignore").unlink()
    staged = would_stage(world.folder)
    assert "home/memory/long-term/projects.md" in staged
    assert not [name for name in staged if "private words" in (world.folder / name).read_text()]


def test_publish_writes_in_the_tree_of_the_conversation_and_forget_reaches_it(world):
    begin(world, "new")
    linked = world.folder / "linked"
    git(world.project, "worktree", "add", str(linked))
    there = world.runtime.memory(linked)
    note = there.publish(there.add("Releases go out on Fridays").id)[0]
    assert would_stage(linked) == {"MEMORY.md"} and would_stage(world.project) == set()
    assert note in there.notes() and note.text in world.texts()
    assert there.search("Fridays")[0].note.trust == "published" and world.memory.search("Fridays")
    world.memory.forget("Fridays")
    assert world.files_holding("Fridays") == []


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(int(os.environ.get("DSH_MEMORY_TEST_GIT_SEEDS", 2))))
def test_no_sequence_of_git_commands_stages_or_loses_anything_private_or_fails(world, kind, seed):
    begin(world, kind)
    chance, project, remote = random.Random(f"{kind}{seed}"), world.project, world.folder / "remote"
    git(world.folder, "clone", str(project), str(remote))
    trees, liked = [project], {"A private liking"}
    shared = {f"memory/{name}" for name in OLD_NAMES} if "committed" in kind else set()

    def talk(tree, step):
        world.say(f"private words {step}", project=tree)
        memory = world.runtime.memory(tree)
        liked.add(memory.add(f"A private liking of kind {step}", "prefs").text)
        memory.add(f"Fact {step}", chance.choice(["facts", "decisions"]))

    def stash(tree, step):
        (tree / f"draft{step}").write_text("draft")
        git(tree, "stash", "-u")
        check()
        talk(tree, step)
        check()
        git(tree, "stash", "pop")

    def switch(tree, step):
        if would_stage(tree) & shared or git(tree, "diff", "--cached"):  # as with any tracked file that has changed
            commit(tree)
        git(tree, "switch", "--detach", chance.choice(["main", "older"]))
        git(tree, "switch", "-c", f"branch{step}")

    def pull(tree, step):
        (remote / f"upstream{step}").write_text("code")
        commit(remote)
        git(tree, "reset")
        git(tree, "pull", "--no-rebase", "--no-edit", str(remote), "main")

    def wipe(tree, step):
        world.runtime.tick()
        git(tree, "clean", "-fdx")
        check()
        talk(tree, step)
        if tree == project:
            world.memory.restore()

    def worktree(tree, step):
        trees.append(world.folder / f"tree{step}")
        git(tree, "worktree", "add", str(trees[-1]), "older", "--detach")

    def check():
        for tree in trees:
            assert {name for name in would_stage(tree) if name.startswith("memory")} <= shared

    plain = (["clean", "-fd"], ["reset", "--hard"], ["add", "-A"])
    moves = [talk, talk, stash, switch, switch, pull, wipe, worktree, lambda tree, _: commit(tree), *plain]
    for step in range(20):
        move, tree = chance.choice(moves), chance.choice([project, *trees])
        move(tree, step) if callable(move) else git(tree, *move)
        check()
        if chance.random() < 0.2:
            world.restart()
    assert liked == set(world.texts("prefs"))
    assert "private" not in git(project, "log", "--branches", "--patch")


def test_an_index_that_a_pull_brings_into_our_folder_is_left_alone(world):
    begin(world, "new")
    world.write("index.md", "# The team's index\n")
    git(world.project, "add", "--force", "memory/index.md")
    commit(world.project)
    world.memory.add("Another fact")
    assert would_stage(world.project) == set()


def test_a_private_note_deleted_by_hand_is_not_recalled_through_its_turn(world):
    begin(world, "new")
    world.learn("The feature flag is called nimbus")
    world.write("facts.md", "- The first fact\n")
    assert "nimbus" not in world.memory.recall("what is the feature flag called?").text
