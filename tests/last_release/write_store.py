"""Writes store.json. Copy this folder into a checkout of commit ff4adb7, and there run:

    python -m tests.last_release.write_store

The store is kept as one file, since its own .gitignore would hide most of it from git.
"""

import datetime as dt
import json
import tempfile
from pathlib import Path

from dsh_memory import Message
from tests.cycle.cycling import Cycling, day


def live(world):
    memory = world.memory
    memory.add("Deploys go out on Tuesdays", "decisions")
    memory.add("我对花生过敏", "profile", "global")
    memory.add("On call this week", "events", until=day(11))
    memory.add("The office is closed in August", "events", until=day(31, 8))
    memory.remove(memory.add("The wiki lives on the old server").id)
    memory.publish(world.learn("I always want short answers", kind="prefs", scope="global").id)
    memory.publish(world.learn("This repo uses uv, not pip").id)
    world.learn("我每周二晚上上陶艺课", kind="profile", scope="global")
    old = world.learn("Staging listens on port 8100")
    world.learn("Staging listens on port 8200 now", replaces=old.id)
    memory.reject(world.learn("The logo is green").id)
    world.tool("memory_write", text="Probably prefers tabs", kind="lessons")
    uv = next(note for note in memory.notes() if "uv" in note.text)
    world.learn("This repo uses poetry now, not uv", replaces=uv.id)
    world.configure(maxFileLines=1)
    world.learn("Heron is our mobile app", kind="projects")
    world.learn("Atlas handles all the invoices", kind="projects")
    world.configure(maxFileLines=None)
    memory = world.memory

    said = "Please start the billing migration for Atlas"
    world.say(said, session="s2")
    task = {"title": "billing migration", "project": "Atlas", "status": "requested", "quote": said}
    summary = {"turn": 1, "summary": "The billing migration was requested"}
    world.distil(tasks=[task], episodes=[summary], diary="We planned the migration.", letter="Ask about the schema.")
    said = "The migration is blocked on the schema review"
    world.say(said, session="s2")
    world.distil(tasks=[{"task": memory.tasks()[0].id, "status": "blocked", "quote": said}])
    memory.ingest([Message("m1", "imported", dt.datetime(2025, 1, 2, 3, 4), "Lin", "The warehouse is in Ningbo")])

    world.learn("My locker code word is marzipan", session="s3")
    memory.forget("marzipan")
    world.say("A talk that will be forgotten", session="gone")
    memory.forget("gone")
    memory.switch("private", on=False)
    world.run("daily")
    world.ask("Which port does staging listen on?", session="s4")

    world.go(day(12))
    memory.prune()
    world.say("The backup runs at midnight", session="s5")
    world.say("发布之前先跑迁移", session="s5")


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        world = Cycling(folder)
        world.host = None
        world.restart()
        live(world)
        world.runtime.close()
        # layers/ holds indexes, under a hash of the folder's path.
        kept = {path: data for path, data in world.files().items() if "layers" not in path.parts}
    files = {
        p.relative_to(folder).as_posix(): data.decode().replace(str(folder), "<folder>") for p, data in kept.items()
    }
    text = json.dumps(files, ensure_ascii=False, indent=1, sort_keys=True)
    Path(__file__).with_name("store.json").write_text(text + "\n", "utf-8")


if __name__ == "__main__":
    main()
