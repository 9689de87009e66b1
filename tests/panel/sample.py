"""A fortnight of invented conversations about an invented project, distilled by a scripted model."""

import datetime as dt

from dsh_memory.cycle import jobs

# Days ago, what the user says, and what the model makes of it: a kind of note, a task's status, or nothing.
_SAID = (
    (13, "profile", "I am a backend developer in Lisbon", "我是一名后端工程师，住在杭州"),
    (13, "prefs", "I always want short answers, with the code first", "回答要简短，先给代码"),
    (11, "facts", "Staging listens on port 8100", "测试环境的端口是 8100"),
    (11, "requested", "Please start the billing migration", "请开始做账单迁移"),
    (8, "decisions", "We chose Postgres over MongoDB for the ledger", "账本服务决定用 Postgres，不用 MongoDB"),
    (6, "blocked", "The billing migration is blocked on the tax API", "账单迁移卡在税务接口上了"),
    (4, "lessons", "The flaky upload test was caused by clock skew", "上传测试不稳定的原因是构建机时钟有偏差"),
    (3, "prefs", "Never deploy on Friday afternoons", "周五下午不要发布"),
    (1, "facts", "Staging listens on port 8200", "测试环境的端口是 8200"),
    (1, "completed", "The billing migration is done", "账单迁移已经完成了"),
)
_WORDS = {
    "task": ("billing migration", "账单迁移"),
    "reply": ("Noted.", "好的，记下了。"),
    "typed": ("Use uv for everything, never pip", "依赖一律用 uv 管理，不用 pip"),
    "question": ("> Should we move the queue to Kafka?", "> 要不要把队列换成 Kafka？"),
    "guess": ("The queue runs on Kafka", "队列换成了 Kafka"),
    "diary": (
        "The billing migration finally landed. Staging moved to `8200`, so the smoke tests need a look.",
        "账单迁移终于完成了。测试环境换到了 `8200`，冒烟测试得再看一眼。",
    ),
    "letter": (
        "Two weeks on billing, and it is done. Take the evening off.",
        "账单的事忙了两周，总算完成了。今晚好好休息。",
    ),
    "daily": ("- **Billing** made progress\n- Staging was discussed", "- **账单迁移**有进展\n- 讨论了测试环境"),
    "dream": ("Billing keeps coming back, and so does staging.", "账单和测试环境是最近反复出现的两个话题。"),
    "weekly": ("A week spent on billing.", "这一周主要在做账单迁移。"),
}


def fill(world, language="en", today=None):
    """Ends at nine in the morning of `today`, by default the world's own."""
    column = ("en", "zh").index(language)
    words = {name: texts[column] for name, texts in _WORDS.items()}
    end = dt.datetime.combine(today, world.clock().timetz()) if today else world.clock()
    world.configure(language=language)
    for ago, kind, *texts in _SAID:
        text, session = texts[column], f"day-{ago}"
        world.clock.time = (
            max(world.clock(), end - dt.timedelta(days=ago)) if ago < 13 else end - dt.timedelta(days=ago)
        )
        world.say(text, words["reply"], session=session)
        if kind in ("requested", "blocked", "completed"):
            prose = {"diary": words["diary"], "letter": words["letter"]} if kind == "completed" else {}
            world.distil(tasks=[{"title": words["task"], "status": kind, "quote": text}], **prose)
        else:
            note = {"kind": kind, "text": text, "quote": text, "scope": "global" if ago == 13 else "project"}
            old = [n.id for n in world.memory.notes("facts") if "8100" in n.text and "8200" in text]
            world.distil({**note, "topic": text[:14] if column == 0 else text[:4], "replaces": "".join(old)})
    world.memory.add(words["typed"], "prefs")
    world.memory.publish(world.memory.notes("decisions")[0].id)
    world.say(words["question"], words["reply"], session="day-1")
    world.distil({"kind": "prefs", "text": words["guess"], "quote": words["question"]})
    world.clock.time = end
    for kind, days in (("daily", (11, 8, 1)), ("dream", (1,)), ("weekly", (8,))):
        world.model.default = {"summary": words[kind]}
        for ago in days:
            jobs.run(world.context, kind, day=end.date() - dt.timedelta(days=ago))
    world.model.default = {}
