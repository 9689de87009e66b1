"""Picking up work in the real host."""

from tests.host.harness import eventually
from tests.host.stub_model import Reply
from tests.world import git


def test_continue_in_each_of_two_work_trees_gets_the_handoff_of_its_own_branch(home, model):
    main, tree = home.workspace, home.root / "tree"
    git(main, "init")
    git(main, "commit", "--allow-empty", "-m", "start")
    git(main, "worktree", "add", "-b", "login", str(tree))
    home.install("sdk")
    for folder, request, name in (
        (tree, "Throttle the login route", "limits.py"),
        (main, "Speed up the export", "export.py"),
    ):
        model.script(Reply(tools=[("write", {"file_path": name, "content": "pass\n"})]))
        with home.sdk(cwd=folder) as dsh:
            dsh.run(request, session_id=name)
            eventually(lambda request=request: request in home.said())

    for folder, expected in (
        (tree, ("branch login", "Throttle", "limits.py")),
        (main, ("branch main", "Speed up", "export.py")),
    ):
        with home.sdk(cwd=folder) as dsh:
            dsh.run("continue", session_id=f"next-{folder.name}")
        handoff = model.chats[-1].after("continue").partition(", handoff, ")[2].partition("\n- ")[0]
        assert f"Files changed: {expected[2]}" in handoff and all(part in handoff for part in expected)
