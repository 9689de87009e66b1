import json

import pytest

from dsh_memory import Action, DshMemoryError, Message
from dsh_memory.store import turns, work
from tests.transfer.terminal import Terminal
from tests.work.doing import BUILD_FIX, ERROR, FAILED, PASSED, do, expire, on_disk

KEY = "sk-" + "a1B2c3D4" * 5


def stored(world, session="s1"):
    return [action for message in turns.of_session(world.context.project, session) for action in message.actions]


@pytest.fixture
def cli(world, monkeypatch, capsys):
    return Terminal(world, monkeypatch, capsys)


def sentences(world, session="s1"):
    return [done.sentence for done in work.read(world.context.project, session)]


def test_a_reply_with_actions_and_no_text_is_kept_with_its_branch(world):
    do(world, *BUILD_FIX, reply="", branch="feature/atlas")
    reply = turns.of_session(world.context.project, "s1")[-1]
    assert (reply.text, reply.actions, reply.branch) == ("", BUILD_FIX, "feature/atlas")


def test_secrets_file_contents_and_output_are_not_stored(world):
    do(
        world,
        Action("run", f"curl {'x' * 215} -H 'x: {KEY}'", False, f"error: bad key {KEY}\nSECOND LINE"),
        Action("run", "cat > notes.txt <<'EOF'\nFILE CONTENTS\nEOF", True, "OUTPUT OF A SUCCESS"),
    )
    assert [action.detail for action in stored(world)] == ["error: bad key [redacted]", ""]
    assert stored(world)[1].target == "cat > notes.txt <<'EOF'"
    assert not [text for text in (b"sk-a1", b"SECOND LINE", b"FILE CONTENTS", b"OUTPUT OF") if text in on_disk(world)]


@pytest.mark.parametrize("noise", ["read", "edit", "run"])
def test_of_500_calls_a_failure_and_its_fix_survive(world, noise):
    many = [Action(noise, f"thing{number}") for number in range(495)]
    do(world, *many[:100], *BUILD_FIX, *many[100:])
    assert len(stored(world)) == 60
    assert sentences(world)[-1].endswith("fixed after changing `tsconfig.json` and running `npm i zod`")


def test_the_setting_switches_actions_off(world):
    world.configure(captureActions=False)
    do(world, *BUILD_FIX, branch="feature/atlas")
    assert b"Done." in on_disk(world)
    assert b"tsconfig" not in on_disk(world)
    assert b"atlas" not in on_disk(world)


def test_nothing_is_recorded_while_memory_is_off(world):
    world.command("off")
    do(world, *BUILD_FIX)
    assert b"tsconfig" not in on_disk(world)


@pytest.mark.parametrize("actions", ["ls", [{"tool": "run"}], [Action("fly", "x")], [Action("run", None)]])
def test_ingest_refuses_what_is_no_action(world, actions):
    with pytest.raises(DshMemoryError, match="actions"):
        world.memory.ingest([Message("1", "old", world.clock(), "assistant", "Done.", actions)])


def test_what_fixed_the_build_is_found_after_the_log_has_expired(world):
    do(world, *BUILD_FIX)
    expire(world)
    found = world.memory.search("what fixed the build?")[0].text
    assert "`tsconfig.json`" in found
    assert "`npm i zod`" in found
    for question in ("What was the command that fixed the build?", "what fixed the build?", "build 是怎么修好的？"):
        assert "npm i zod" in world.ask(question, session=question)


def test_a_fix_may_take_several_turns(world):
    do(world, FAILED)
    do(world, Action("run", "git status"), Action("run", "npm i zod"))
    do(world, Action("run", "cd web && CI=1 npm run build 2>&1"))
    do(world, PASSED)
    failed = f"`npm run build` failed with `{ERROR}`"
    assert sentences(world) == [
        failed,
        f"{failed}; fixed after running `npm i zod`, `cd web && CI=1 npm run build 2>&1`",
    ]


@pytest.mark.parametrize("command", ["npm run build | tail", "npm run build || true", "npm run build:docs", "npm test"])
def test_another_command_that_passes_is_no_fix(world, command):
    do(world, FAILED, Action("edit", "a.ts"), Action("run", command))
    assert not any(done.fixed for done in work.read(world.context.project, "s1"))


def test_awkward_text_is_read_back_exactly(world):
    command, error, file = "echo `date` @x && ``a`` <!-- b -->", "error: `x`; fixed after changing `y`", "a, `b`.py"
    do(world, Action("run", command, False, error), Action("edit", file), Action("run", command))
    _, fix = work.read(world.context.project, "s1")
    assert (fix.command, fix.error, fix.files, fix.ran, fix.branch) == (command, error, (file,), (), "main")


def test_changes_are_found_by_file_or_folder(world):
    do(world, Action("edit", "src/auth/login.py"), Action("read", "src/db.py"))
    do(world, Action("edit", "src/auth/in.py"), Action("edit", "src/db.py", False, "no match"), session="s2")
    do(world, Action("edit", "src/oauth/relogin.py"), session="s3")

    def sessions(path):
        return [done.session for done in world.memory.file(path)]

    assert sessions("src/auth/") == ["s2", "s1"]
    assert (sessions("login.py"), sessions("in.py"), sessions("src/db.py")) == (["s1"], ["s2"], [])


def test_ingest_and_jsonl_take_actions(world, cli):
    world.memory.ingest([Message("1", "given", world.clock(), "assistant", "", list(BUILD_FIX), "dev")])
    actions = [{"tool": a.tool, "target": a.target, "ok": a.ok, "detail": a.detail} for a in BUILD_FIX]
    line = {"session": "file", "time": "2026-03-01 10:00", "role": "assistant", "actions": actions, "branch": "dev"}
    (world.folder / "old.jsonl").write_text(json.dumps(line))
    cli("import", world.folder / "old.jsonl")
    for session in ("given", "file"):
        assert tuple(stored(world, session)) == BUILD_FIX
        assert [(done.fixed, done.branch) for done in work.read(world.context.project, session)][-1] == (True, "dev")


def test_an_export_carries_actions_and_their_lines_once(world, cli):
    do(world, *BUILD_FIX)
    before = sentences(world)
    world.memory.export(world.folder / "all.zip")
    world.project = world.other_project()
    cli("import", world.folder / "all.zip")
    assert (tuple(stored(world)), sentences(world)) == (BUILD_FIX, before)


@pytest.mark.parametrize("target", ["tsconfig.json", "s1", "my salary"])
def test_forget_reaches_actions_and_the_lines_written_from_them(world, target):
    do(world, *BUILD_FIX, text="Fix the page that shows my salary")
    assert world.runtime.known_fix(world.project, "later", ERROR)
    world.memory.forget(target)
    assert b"tsconfig" not in on_disk(world)
    assert not world.runtime.known_fix(world.project, "later", ERROR)


def test_an_import_does_not_bring_a_forgotten_action_back(world):
    old = Message("1", "old", world.clock(), "assistant", "Done.", BUILD_FIX)
    world.clock.advance(days=1)
    world.memory.forget("tsconfig.json")
    world.memory.ingest([old])
    assert b"tsconfig" not in on_disk(world)


def test_an_absolute_path_inside_the_project_is_stored_as_a_relative_one(world):
    done = [Action("edit", str(world.project / "src/app.py")), Action("edit", str(world.folder / "notes.txt"))]
    world.memory.ingest([Message("m1", "s1", world.clock(), "assistant", "", done)])
    stored = world.memory.session("s1").messages[0].actions
    assert [action.target for action in stored] == ["src/app.py", done[1].target]
    assert world.memory.file(done[0].target)[0].files == ("src/app.py",)
