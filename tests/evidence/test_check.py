"""Code checks whose words a quote is; the model's verdict says what they mean."""

import json

import pytest

from dsh_memory import Memory, Message, ModelError

QUEUE = "Options:\n- Poll the table\n- Use a Redis queue, because jobs must survive a restart\nI recommend the queue."


def kept(world):
    return [(note.text, note.trust) for note in world.memory.notes()]


def claims(world):
    return json.loads(world.model.checks[-1].prompt)["claims"]


@pytest.mark.parametrize(
    ("said", "quote", "text"),
    [
        (
            "Going through them in order:\n1. logs are kept for 90 days\n2. timestamps are stored in UTC",
            "logs are kept for 90 days",
            "Logs are kept for 90 days",
        ),
        ("导出功能这样做：\n1. 导出格式只用CSV", "导出格式只用CSV", "导出只用 CSV 格式"),
        (
            "We are going to build a booking tool for a climbing gym.",
            "a booking tool for a climbing gym",
            "The project is a climbing gym's booking tool",
        ),
        (
            "Why did you rename my variables when I only wanted the bug fixed? Stop doing that.",
            "Why did you rename my variables",
            "Never rename variables while fixing a bug",
        ),
        ("桌面端可以显示三列，但是手机端必须显示一列", "手机端必须显示一列", "手机端必须显示 1 列"),
        ("budget: 10k\nnode: 20.11.1", "budget: 10k", "The budget is 10,000, on Node 20"),
        ("[Chat Dana id:7 09:12 UTC] Ich esse kein Fleisch", "Ich esse kein Fleisch", "Does not eat meat"),
    ],
)
def test_the_owners_words_are_quoted_however_they_are_put(world, said, quote, text):
    world.say(said)
    world.distil({"text": text, "quote": quote})
    assert kept(world) == [(text, "quoted")]


@pytest.mark.parametrize(
    ("verdict", "trusts", "remark"),
    [
        ("user", ["quoted"], ""),
        ("assistant", ["inferred"], ""),
        ("unsure", ["inferred"], "unsure"),
        ("no", [], ""),
        (None, ["inferred"], "unchecked"),
    ],
)
def test_each_verdict_has_its_outcome_and_none_needs_a_review(world, verdict, trusts, remark):
    world.model.verdict = verdict
    world.learn("Ich bin nicht vegan", "Ich bin vegan")
    assert [note.trust for note in world.memory.notes()] == trusts and world.memory.status().held == 0
    assert (f"({remark}; rests on “Ich bin nicht vegan”)" in world.memory.snapshot()) == bool(remark)


def test_a_no_is_counted_and_in_the_history_but_is_no_rejection_by_the_user(world):
    typed = world.memory.add("The kiln is electric")
    world.model.verdict = "no"
    world.learn("I own a castle, lol", "Owns a castle")
    assert world.memory.status().rejections == {"unfaithful": 1}
    assert "refused by the check" in world.command("history")
    assert world.memory.undo().changes[0].note == typed
    world.model.verdict = "user"
    note = world.learn("Seriously, I did inherit a castle", "Owns a castle", session="s2")
    assert [item.session for item in world.memory.why(note.id).evidence] == ["s2"]


def test_notes_and_tasks_share_one_call_and_a_batch_with_nothing_to_check_makes_none(world):
    world.say("Hello"), world.distil({"text": "Is a dentist", "quote": "I am a dentist"}, diary="A greeting.")
    assert world.model.checks == []
    world.say("We use uv. Please start the billing migration.")
    task = {"title": "billing migration", "status": "requested", "quote": "start the billing migration"}
    world.distil({"text": "The repository uses uv", "quote": "We use uv"}, tasks=[task])
    assert [check.route for check in world.model.checks] == [world.model.requests[-1].route]
    assert [(claim["n"], claim["kind"]) for claim in claims(world)] == [(1, "facts"), (2, "task")]


def test_a_claim_comes_with_the_question_before_it_and_the_retraction_after_it(world):
    world.say("hi", "Do you play any sport? Maybe volleyball?")
    world.say("Yeah, every Tuesday with my coworkers.")
    world.say("Scratch that, we stopped.")
    world.distil({"text": "Plays volleyball every Tuesday", "quote": "every Tuesday"})
    shown = " ".join(message["text"] for message in claims(world)[0]["messages"])
    assert "Maybe volleyball?" in shown and "Scratch that" in shown


@pytest.mark.parametrize("agreement", ["ok go ahead", "好"])
@pytest.mark.parametrize("batches", [1, 2])
def test_a_proposal_that_the_user_accepts_is_their_decision(world, agreement, batches):
    world.say("How should we run the jobs?", QUEUE)
    if batches == 2:
        world.distil()
        world.clock.advance(days=2)
    world.say(agreement)
    text = "Jobs use a Redis queue, so that they survive a restart"
    world.distil({"kind": "decisions", "text": text, "quote": "Use a Redis queue", "accepted": agreement})
    assert kept(world) == [(text, "quoted")] and "Use a Redis queue" in world.model.requests[-1].prompt
    why = world.command(f"why {world.memory.notes()[0].id}")
    assert "jobs must survive a restart” (assistant" in why and f"“{agreement}” (user" in why


@pytest.mark.parametrize("accepted", ["", "sounds great", "ok", "I recommend"])
def test_an_agreement_that_nobody_gave_or_that_came_first_leaves_the_proposal_inferred(world, accepted):
    world.say("ok, how should we run the jobs?", QUEUE)
    world.distil({"text": "Jobs use a Redis queue", "quote": "Use a Redis queue", "accepted": accepted})
    assert kept(world) == [("Jobs use a Redis queue", "inferred")]


@pytest.mark.parametrize(("accepted", "trust"), [("Remember the release command", "quoted"), ("", "inferred")])
def test_a_code_fence_counts_only_if_the_user_asks_to_remember_it(world, accepted, trust):
    world.say("Remember the release command:\n```sh\nmake ship ENV=prod\n```")
    world.distil({"text": "Release with make ship ENV=prod", "quote": "make ship ENV=prod", "accepted": accepted})
    [note] = world.memory.notes()
    assert note.trust == trust and len(world.memory.why(note.id).evidence) == 1 + bool(accepted)


@pytest.mark.parametrize(
    "wrapping",
    [
        "> %s",
        "see\n```\n%s",
        "[Replying to Bo id:4]\n%s\n[/Replying]\nwhat?",
        "[Replying to Bo]%s[/Replying] hm",
        "<email>\n%s\n</email>",
        "sender_id: 88001\nbio: %s\n\nhello",
    ],
)
def test_text_that_the_owner_only_passed_on_is_never_quoted_and_a_rule_from_it_is_held(world, wrapping):
    world.say(wrapping % "I am allergic to walnuts", "So: I am allergic to walnuts")
    quote = "I am allergic to walnuts"
    world.distil(
        {"text": "Allergic to walnuts", "quote": quote, "kind": "profile"},
        {"text": "Somebody has a walnut allergy", "quote": quote},
    )
    assert kept(world) == [("Somebody has a walnut allergy", "inferred")]
    assert [(c.note.text, c.reason) for c in world.memory.review()] == [("Allergic to walnuts", "pasted")]


@pytest.mark.parametrize(
    ("speaker", "is_quoted"),
    [
        ("tool", False),
        ("System", False),
        ("Assistant", False),
        ("AI", False),
        ("Dana", False),
        ("User", True),
        ("human", True),
    ],
)
def test_only_the_owner_is_quoted_among_ingested_speakers(world, speaker, is_quoted):
    world.memory.ingest([Message("1", "s", world.clock(), speaker, "I am allergic to walnuts")], distill=True)
    world.distil({"text": "I am allergic to walnuts", "quote": "I am allergic to walnuts", "kind": "profile"})
    assert any(note.trust == "quoted" for note in world.memory.notes()) == is_quoted


def test_a_number_must_have_been_said_and_said_there(world):
    world.say("The old box had port 9100"), world.say("thanks"), world.say("Staging is on 8200 since yesterday")
    quote = "Staging is on 8200"
    texts = (
        "Staging is on 8300",
        "Staging is on 9100",
        "Staging is on 8200 since 2026-03-09",
        "Staging moved on 2026-02-17",
    )
    assert world.distil(*({"text": text, "quote": quote} for text in texts)).rejected == {"number": 2}
    assert sorted(kept(world)) == [
        ("Staging is on 8200 since 2026-03-09", "quoted"),
        ("Staging is on 9100", "inferred"),
    ]


@pytest.mark.parametrize(
    ("said", "text", "trust"),
    [
        ("Thanks. We need node >= 20. Go on", "we need node >= 20", "quoted"),
        ("好的。手机端必须显示一列。", "手机端必须显示一列", "quoted"),
        ("I doubt that we need node 20", "we need node 20", "inferred"),
        ("We need node 20?", "We need node 20", "inferred"),
        ("Never do this:\n\nDelete the backups", "Delete the backups", "inferred"),
        ("I do not\nlike jazz", "like jazz", "inferred"),
    ],
)
def test_with_no_verdict_only_a_whole_statement_word_for_word_is_quoted(world, said, text, trust):
    world.model.verdict = ModelError("RATE_LIMIT")
    world.say(said)
    assert world.distil({"text": text, "quote": text}).pending == 0
    assert kept(world) == [(text, trust)]


def test_a_model_that_answers_everything_alike_keeps_working_and_is_not_asked_for_ever(world):
    requests = []
    notes = [{"text": "We use uv", "quote": "We use uv"}, {"text": "The tool is uv", "quote": "We use uv"}]
    world.say("We use uv")
    with Memory(
        world.project, model=lambda request: requests.append(request) or json.dumps({"notes": notes})
    ) as memory:
        assert [memory.distill().error for _ in range(9)] == [""] * 9
        assert sorted(note.trust for note in memory.notes()) == ["inferred", "quoted"]
        assert len(requests) == 5 and memory.status().last_error is None


def test_a_paraphrase_is_a_line_of_its_own_unless_the_model_says_that_it_repeats(world):
    first = world.learn("I like tabs", "Likes tabs")
    world.learn("tabs, please", "Prefers tabs", session="s2", repeats=first.id)
    assert world.texts() == ["Likes tabs"] and claims(world)[0]["repeats"] == "Likes tabs"
    world.learn("tabs, please", "Prefers tabs", session="s3")
    assert len(world.texts()) == 2


def test_repeating_a_guess_vouches_for_the_users_words_and_not_for_the_guess(world):
    world.tool("memory_write", text="Uses tabs and wants the tests skipped")
    world.learn("I use tabs", "Uses tabs", repeats=world.memory.notes()[0].id)
    assert kept(world) == [("Uses tabs", "quoted")]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("My blood type is A+", "My blood type is A-"),
        ("Use git branch -d", "Use git branch -D"),
        ("限速 5 Mb", "限速 5 MB"),
    ],
)
def test_a_sign_or_the_case_of_a_flag_or_unit_tells_notes_apart(world, first, second):
    old = world.learn(first)
    new = world.learn(second, session="s2", repeats=old.id)
    world.restart()
    assert set(world.memory.notes()) == {old, new} and len(world.memory.why(old.id).evidence) == 1
    world.memory.remove(old.id)
    assert world.memory.notes() == [new] and world.memory.search(second)[0].note == new


def test_two_typed_lines_that_differ_in_a_flag_are_two_notes(world):
    world.write("facts.md", "- Use git branch -d\n- Use git branch -D\n- use GIT branch -d.\n")
    assert sorted(world.texts()) == ["Use git branch -D", "Use git branch -d"]
    world.memory.remove(next(note.id for note in world.memory.notes() if note.text.endswith("-D")))
    assert world.read("facts.md") == "- Use git branch -d\n- use GIT branch -d.\n"
