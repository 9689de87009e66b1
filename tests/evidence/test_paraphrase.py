import pytest

from dsh_memory.curate.paraphrase import contradicts, same_fact, same_topic


def pairs(table):
    return pytest.mark.parametrize(("a", "b"), [line.strip().split(" | ") for line in table.strip().splitlines()])


@pairs("""
    Prefers tabs | The user likes tabs.
    Lives in Leeds | User is based in Leeds
    Has two cats | The user has 2 cats
    Uses uv | This repo uses uv
    Does not like coriander | Dislikes coriander
    Goes climbing on Thursdays | On Thursdays, goes climbing
    Is allergic to peanuts | Allergic to peanuts
    Prefers short answers | Likes concise replies
    Staging is on port 8200 | Staging listens on port 8200
    用户住在杭州 | 居住在杭州
    用户每周二上陶艺课 | 每周二上陶艺课。
    项目使用 pnpm | 这个项目用 pnpm
    用户不喜欢香菜 | 用户讨厌香菜
""")
def test_paraphrases_are_the_same_fact(a, b):
    assert same_fact(a, b) and same_fact(b, a)
    assert not contradicts(a, b)


@pairs("""
    Likes tea | Likes coffee
    Likes tea | Likes green tea
    Likes tea | Does not like tea
    A depends on B | B depends on A
    Atlas uses Beacon | Beacon uses Atlas
    Staging is on 8100 | Staging is on 8200
    Has two cats and three dogs | Has three cats and two dogs
    Has one cat | Has two cats
    Prefers tabs over spaces | Prefers spaces over tabs
    Wants a dog | Has a dog
    Likes Java | Uses Java
    Is a nurse | Was a nurse
    Lives in Paris | Used to live in Paris
    Is moving to Berlin | Might move to Berlin
    Is in Madrid | Is from Madrid
    Flies to Rome | Flies from Rome
    Uses Go | Uses C
    Uses C++ | Uses C#
    Uses plan A | Uses plan B
    Sister is vegetarian | Is vegetarian
    He is a doctor | Is a doctor
    Run lint before tests | Run lint after tests
    Uses Redis and Kafka | Uses Redis or Kafka
    Must use Docker | Can use Docker
    Backups are at 3am | Backups are at 3pm
    Offset is -5 | Offset is 5
    Budget is $500 | Budget is €500
    Needs node >= 18 | Needs node < 18
    Name is Sam | Project is Sam
    Likes 🐱 | Likes 🐶
    用户喜欢茶 | 用户喜欢咖啡
    每周二上课 | 每周三上课
    订单依赖库存 | 库存依赖订单
    用户想养猫 | 用户养猫
    用户会开车 | 用户不会开车
    用户去过日本 | 用户要去日本
""")
def test_notes_that_differ_in_anything_that_matters_stay_apart(a, b):
    assert not same_fact(a, b) and not same_fact(b, a)


@pairs("""
    Staging is on 8100 | Staging moved to 8200
    Staging listens on port 8100 | The staging port is 8200
    Wants emoji in commits | No emoji in commits
    Editor is Helix | Editor is Zed
    Uses Helix | Switched to Zed
    Prefers tabs | Prefers spaces
    Lives in Leeds | Moved to Bristol
    Works at Siemens | Works at Bosch
    Atlas uses Postgres | Atlas moved to MySQL
    测试环境端口是 8100 | 测试环境改到 8200
    用户住在北京 | 用户搬到了上海
    用户每天喝咖啡 | 用户不再喝咖啡
    编辑器是 Helix | 编辑器换成了 Zed
""")
def test_a_correction_is_on_the_same_topic(a, b):
    assert same_topic(a, b)


@pairs("""
    Atlas uses Postgres | Beacon uses MySQL
    Atlas uses Postgres | Beacon uses Postgres
    Beacon deploys on Fridays | Atlas deploys on Mondays
    Staging is on port 8100 | Production is on port 443
    Sister lives in Leeds | Lives in Bristol
    Use Postgres for Atlas | Use Postgres for Beacon
    Is allergic to peanuts | Plays the cello
    Is allergic to peanuts | Moved to Bristol
    青鸟使用 Postgres | 白鹭使用 MySQL
    用户对花生过敏 | 用户喜欢爬山
""")
def test_a_note_about_something_else_is_not(a, b):
    assert not same_topic(a, b)


@pairs("""
    Wants emoji in commits | No emoji in commits
    Likes coriander | Dislikes coriander
    Eats meat | No longer eats meat
    Prefers tabs over spaces | Prefers spaces over tabs
    Staging is on 8100 | Staging is on 8200
    用户喝咖啡 | 用户不喝咖啡
    端口是 8100 | 端口是 8200
""")
def test_the_opposite_or_another_number_contradicts(a, b):
    assert contradicts(a, b) and contradicts(b, a)


@pairs("""
    Likes tea | Likes coffee
    Likes tea | Does not like coffee
    Uses Java | Does not like Java
    Has a dog | Does not want a dog
    Ran 5 km on 2026-03-01 | Ran 8 km on 2026-03-08
    Shipped version 2.3 | Shipped version 2.4
    Node 1 is in Paris | Node 2 is in Paris
    Staging is on 8100 | Production is on 8200
    Might move to Berlin | Might not move to Berlin
    Atlas depends on Beacon | Beacon does not depend on Atlas
    每周二上课 | 每周四上课
""")
def test_notes_that_can_both_be_true_do_not(a, b):
    assert not contradicts(a, b) and not contradicts(b, a)
