"""Another author's plugin: what it can do, what it may see, and what its mistakes cost."""

from types import ModuleType

import pytest
from msgspec import Struct

from dsh_memory import Command, DshMemoryError, Injection, Job, Memory, Prompt, Tool, hookimpl


class Nothing(Struct):
    pass


def plug(world, name="theirs", marker=hookimpl, **hooks):
    plugin = ModuleType(name)
    vars(plugin).update({hook: marker(function) for hook, function in hooks.items()})
    world.runtime.plugins.manager.register(plugin)


def memory_in_a_tool(world, session, said=()):
    """The `call.memory` that a plugin's tool gets."""
    calls = []
    world.restart()
    plug(world, tool_register=lambda: [Tool("peek", "Peek.", Nothing, lambda call, _: calls.append(call) or "")])
    world.tool("peek", said, session)
    return calls[0].memory


TOOL = Tool("t", "A tool.", Nothing, lambda call, given: "ok")
COMMAND = Command("c", "", "A command.", lambda call, words, flags: "ok")


@pytest.mark.parametrize(
    ("hook", "result"),
    [
        ("tool_register", TOOL),
        ("tool_register", [COMMAND]),
        ("tool_register", [Tool("bad", "No Struct.", dict, TOOL.run)]),
        ("command_register", COMMAND),
        ("command_register", "c"),
        ("command_register", [Command("bad", None, "No usage.", COMMAND.run)]),
        ("command_register", [Command("bad", "", "One string of flags.", COMMAND.run, "yes")]),
        ("schedule", Job("j", print)),
        ("system_prompt", ["Be kind."]),
        ("context_inject", {"text": "Hello"}),
        ("context_inject", Injection(5)),
    ],
)
def test_a_wrong_result_fails_only_its_own_plugin(world, caplog, hook, result):
    world.memory.add("Short answers, please", "prefs")
    world.restart()
    plug(world, "broken", **{hook: lambda: result})
    plug(world, "sound", tool_register=lambda: iter([TOOL]), command_register=lambda: (COMMAND,))
    assert [tool["name"] for tool in world.runtime.tools()][-2:] == ["memory_search", "t"]
    assert world.command("help").endswith("c — A command.") and "bad" not in world.runtime.plugins.commands
    assert "# Memory" in world.runtime.guidance() and "Short answers" in world.ask("Hello")
    assert "distill" in world.runtime.plugins.jobs
    assert f"the plugin broken failed in {hook}" in caplog.text


def test_a_wrapper_is_told_once_that_it_wraps_nothing(world, caplog):
    def wrapper():
        return (yield)

    plug(world, marker=hookimpl(wrapper=True), system_prompt=wrapper)
    assert world.runtime.guidance() == world.runtime.guidance() != ""
    assert caplog.text.count("wraps nothing") == 1


@pytest.fixture
def crowd(world):
    """Strangers talk to an agent whose owner has private notes."""
    world.memory.add("The kiln key is under the mat")
    world.memory.write("diary", "We talked about the kiln")
    world.memory.publish(world.memory.add("The kiln room opens at nine").id)
    elsewhere = world.other_project()
    world.runtime.memory(elsewhere).add("Another kiln is in the cellar")
    world.configure(audience="shared")
    world.say("Ann here, my kiln order is 4471", session="ann")
    world.say("Bob here, is the kiln free?", session="bob")
    return world


def test_with_strangers_a_plugin_sees_what_the_built_in_tool_sees(crowd):
    memory = memory_in_a_tool(crowd, "bob")
    hits = memory.search("kiln", all_projects=True)
    assert {hit.text for hit in hits} == {"The kiln room opens at nine", "Bob here, is the kiln free?"}
    assert memory.for_model(hits) == crowd.tool("memory_search", session="bob", query="kiln")
    assert [note.text for note in memory.notes()] == ["The kiln room opens at nine"]
    assert memory.session().id == "bob"
    shown = repr(
        [memory.topics(), memory.snapshot(), memory.recall("What was the kiln order number?"), memory.remarks()]
    )
    assert "4471" not in shown and "under the mat" not in shown
    assert "4471" in repr(crowd.memory.search("kiln")), "the owner still sees everything"


@pytest.mark.parametrize(
    "ask",
    [
        lambda memory: memory.session("ann"),
        lambda memory: memory.for_session("ann"),
        lambda memory: memory.inject(Prompt("ann", "kiln order")),
        lambda memory: memory.switch("ann", on=False),
        lambda memory: memory.consolidate("daily", draft=True),
        lambda memory: memory.forget("kiln", dry_run=True),
        Memory.diary,
        Memory.history,
        Memory.review,
        Memory.tasks,
    ],
)
def test_with_strangers_a_plugin_is_refused_what_would_show_more(crowd, ask):
    with pytest.raises(DshMemoryError, match="only its owner"):
        ask(memory_in_a_tool(crowd, "bob"))


def test_what_a_plugin_injects_keeps_to_the_audience_too(crowd):
    plug(crowd, context_inject=lambda memory, prompt: "Theirs: " + memory.for_model(memory.search(prompt.text)))
    text = crowd.ask("kiln", "bob", logged=False).partition("Theirs: ")[2]
    assert "opens at nine" in text and "4471" not in text


def test_a_plugin_can_make_the_checked_write(world):
    memory = memory_in_a_tool(world, "s1", ["Deploys go out on Tuesdays"])
    assert memory.propose("Deploys go out on Tuesdays", "Deploys go out on Tuesdays").note.trust == "quoted"
    assert memory.propose("Loves force pushes", "I love force pushes", "prefs").note.trust == "inferred"
    assert {revision.author for revision in world.memory.history()} == {"tool"}


def test_a_program_without_a_host_can_run_the_background_work(world):
    world.say("The backup runs at midnight")
    world.model.script({"notes": [{"text": "The backup runs at midnight", "quote": "The backup runs at midnight"}]})
    world.clock.advance(hours=1)
    world.memory.run_due()
    assert world.texts() == ["The backup runs at midnight"]
    with pytest.raises(DshMemoryError, match=r"Allowed: .*distill"):
        world.memory.run_due("distil")


def test_add_says_when_it_took_the_first_word_as_the_kind(world):
    saved, hint = world.command("add --global events are sent to Kafka").splitlines()
    assert saved.endswith("[events, user, global] are sent to Kafka") and '"events" was taken as the kind' in hint
    world.command("undo")
    world.command(hint.partition("then ")[2].replace("…", "are sent to Kafka"))
    assert [(n.kind, n.scope, n.text) for n in world.memory.notes()] == [
        ("facts", "global", "events are sent to Kafka")
    ]
    assert "\n" not in world.command("add Kafka has three brokers")
