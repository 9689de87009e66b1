"""The table of commands behind `/memory …` and `dsh-memory …`."""

from __future__ import annotations

from dsh_memory.hookspecs import Call, Command, Reply, hookimpl

# Name, usage and flags. locale/ describes each as `command.<name>`; plugins/replies.py carries it out.
_TABLE: tuple[tuple[str, str, tuple[str, ...]], ...] = (
    ("list", "[kind]", ("global", "project")),
    ("search", "<query>", ("all",)),
    ("diary", "[day]", ()),
    ("letter", "[day]", ()),
    ("session", "[id]", ()),
    ("topics", "", ()),
    ("tasks", "[name]", ()),
    ("status", "", ()),
    ("add", "[kind] <text>", ("global",)),
    ("edit", "<id> <text>", ("global",)),
    ("remove", "<id>", ("global",)),
    ("why", "<id>", ("global",)),
    ("history", "[count]", ()),
    ("undo", "[change]", ()),
    ("forget", "<text | id | session>", ("yes",)),
    ("off", "[session]", ()),
    ("on", "[session]", ()),
    ("distill", "", ()),
    ("review", "[page]", ()),
    ("publish", "<id>…", ()),
    ("reject", "<id>…", ()),
    ("accept", "", ()),
    ("approve", "<id>…", ()),
    ("recheck", "", ()),
)


def _command(name: str, usage: str, flags: tuple[str, ...]) -> Command:
    def run(call: Call, words: str, given: set[str]) -> Reply:
        from dsh_memory.plugins.replies import Replies  # brings in the engine, which start-up does without

        reply: Reply = getattr(Replies(call, given), f"{name}_")(words)
        return reply

    return Command(name, usage, f"command.{name}", run, flags)


@hookimpl
def command_register() -> list[Command]:
    return [_command(*row) for row in _TABLE]
