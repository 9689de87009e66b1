"""The words that carry grammar, by role. `_` joins a phrase, and a final `*` admits every inflection."""

from __future__ import annotations

ROLES = {
    # Says nothing that could be false, so a note may add it.
    "filler": """a an the of in on at for with by as into onto about via anymore instead through within across
        around out up so do does did done been being be am is are was were will shall can must should
        would_be_great there here which who whom whose where what how why that_is such some any also too very
        really quite pretty just still already even ever again well much lot lots bit kind_of sort_of now
        currently current nowadays these_days recently lately actually basically honestly personally definitely
        totally absolutely generally typically normally mostly mainly usually primarily strongly especially
        specifically simply finally ok okay oh yes yeah yep yup nah nope hey hi hello thanks ugh um hmm sorry
        anything something stuff super literally obviously roughly approximately happen* occur* take_place takes_place
        exactly right_now at_the_moment atm pretty_much a_while_back ages_ago for_ages
        known stay* remain* continue_to continues_to
        note remember keep_in_mind not_only no_problem no_worries do_not_forget never_forget can_not_wait
        if_that_helps if_possible if_you_can if_you_do_not_mind if_it_matters as_i_said like_i_said it_turns_out
        turned_out turns_out get* keep* kept set make* go goes going went gone put one ones thing things way time
        type called call_me remind_me name* known_as located project* repo* codebase team app assistant you your
        yourself own regarding including both each_other itself themselves its one_of many ended_up end_up
        thanks_to e.g i.e etc then since
        的 地 得 了 着 过 是 在 于 为 把 将 给 对 就 都 也 还 又 很 挺 太 更 真 超 蛮 个 只 条 位 款 台 种 些 一
        之 其 啊 呀 哦 嗯 哈 啦 嘛 吧 呢 哎 唉 呗 咯 喔 中 里 上 时 来 去 做 会 能 可以 所 等 被 由 你 您 助手 叫
        名叫 名字 名为 叫做 叫作 称呼 已 已经 正在 现在 目前 当前 如今 最近 刚 刚刚 刚才 平时 一般 通常 主要 基本
        其实 确实 真的 非常 特别 比较 十分 有点 一点 一些 一下 一直 终于 对了 顺便 另外 记住 记得 别忘了 不要忘了
        注意 项目 仓库 团队 进行 方面 时候 情况 自己 本人 一名 位于 属于 作为 关于 对于 相关 方式 东西 一家 从小
        以 偏 否则 起来 先 再 是否 不仅 不但 不管 无论 不然 要不然 不得不 没问题 没错 约 左右 大约 上面 上方 下面
        里面 帮我记 帮我记住 记一下 记下 说一下 说实话 话说 来说 也就是说 就是 还是 保持 设置 设为 设成 定为 定在
        放在 患有 就行 就好 即可 称为 称作 近 将近 那么 这么 这边 这块 这里 这儿 是的 而已 来着 超级 贼 巨 实在
        目前为止 处于 具有 予以 均 皆 其中 本身 从事于 身为 担任 一共 总共 共""",
    # Asides, which stand where a comma would.
    "stop": """btw by_the_way fyi tbh imo ngl lol lmao haha anyway anyways heads_up just_so_you_know so_you_know
        fwiw for_the_record for_context for_future_reference for_reference note_to_self to_be_honest to_be_clear
        顺便说下 顺便说一下 顺便说一句 顺便提一下 提醒一下 补充一下 跟你说哦 哦对 说错了 说真的 不纠结了""",
    "to": "to 到 至 向 跟",
    "from": "from 从",
    "than": "than over 比",
    "have": "has have had having own* 有 拥有",
    "use": "use* using follow follows 用 使用 采用 运用",
    # A preference or a rule. A note may word it in any of these ways, if the speaker did in one.
    "wish": """prefer* preference* want* wanted expect* require* need* ask* request* insist* always please rather got_to
        would_like would_prefer would_prefer_it_if
        would_rather would_love from_now_on going_forward in_future in_the_future
        by_default make_sure ensure* rule* policy convention* have_to has_to supposed_to can_not_live_without
        偏好 偏爱 倾向 希望 要求 需要 要 必须 务必 一定 请 麻烦 应 应该 应当 须 需 始终 永远 总是 一律 统一 以后
        今后 往后 优先 默认 习惯 规定 规矩 约定 尽量""",
    "self": "i me my mine myself we us our ours let_us 我家 我 我们 我们组 咱 咱们 俺 俺们",
    "user": "user users 用户",
    "other": "he she him her his their they them someone somebody everyone people 他 她 他们 她们 别人 有人 人家 大家",
    "anaphor": "it this that these those 它 它们 这 那 该 此 本",
    "and": "and or nor plus as_well_as 和 与 及 以及 或 或者 并 且 、",
    "break": """but however though although whereas while because therefore 但 但是 可是 不过 然而 而 而是 因为
        所以 因此 虽然 而且 并且 然后""",
    "when": "when whenever once 每当 当",
    "not": """not no never none nothing nobody neither hardly barely rarely seldom no_longer no_more avoid* stop*
        quit* drop* ban banned bans forbid* forbidden prohibit* disallow* refus* reject* cancel* abandon* ditch*
        gave_up give_up given_up gives_up got_rid_of get_rid_of remove* disable* off deprecated against unable
        fail_to failed_to fails_to lack* ruled_out done_with skip* omit* exclude* deny denied false untrue
        下线 不 没 没有 别 勿 未 无 非 甭 不再 不要 不用 不能 不会 不许 不准 不得 不可 无需 无法 从不 从来不 从没
        绝不 并非 禁止 禁用 严禁 避免 拒绝 停止 停用 弃用 放弃 取消 戒 戒掉 去掉 关掉 关闭 很少 跳过""",
    "dislike": """hate* dislike* detest* loathe* despise* can_not_stand can_not_bear sick_of tired_of fed_up_with
        讨厌 反感 厌恶 受不了 烦死""",
    # Denies what follows, and leaves what went before as it was.
    "instead": """instead_of rather_than without except other_than as_opposed_to anything_but 而不是 而非 除了
        代替 取代 替代""",
    # From here on, words that take a statement's force away. A note has to keep them.
    "unreal": """ideally ideal_world sake_of_argument picture_this suppose supposing imagine imagining pretend*
        hypothetical* assume assuming what_if let_us_say say_i say_we for_example for_instance in_theory would i_wish
        if_only dreamt dreamed in_my_dream dream_that dream_where as_if wish_i wish_we not_like_i not_like_we
        not_that_i not_that_we not_saying if_i_were in_another_life 真希望 多希望 但愿 恨不得
        理想情况 就当 假如 假设 假使 假定 假装 设想 想象 比如 比方 例如 万一 梦见 梦到 就好了""",
    "if": "if unless in_case provided as_long_as depending 如果 要是 若 倘若 的话 除非 只要",
    "hedge": """possible worst_case best_case on_paper fingers_crossed with_luck chances_are maybe perhaps might may
        possibly probably likely unlikely consider* think* guess* wonder* whether seem* not_sure no_idea idk dunno
        unsure undecided not_decided doubt* tempted toying debating leaning could
        one_option another_option alternatively suspect* sometimes occasionally almost nearly
        应该是 搞不好 可能 也许 或许 大概 说不定 没准 考虑 好像 似乎 估计 觉得 感觉 不确定 不知道 没想好 犹豫 纠结
        怀疑 备选 不是不行 在想 有时 偶尔 差点""",
    "intent": """plan_to plans_to planning planned_to intend* hope* aim_to aims_to going_to gonna about_to want_to
        wants_to wanted_to wanna would_like_to would_love_to try_to trying_to tried_to i_should we_should someday
        so_i_can so_we_can some_day one_day dream_of dreams_of
        想 想要 打算 计划 准备 将来 有朝一日 争取""",
    "former": """used_to formerly former previously back_then ex in_the_past at_the_time originally as_a_kid
        as_a_child last_job old_job previous_job last_company old_company previous_company old_team back_in back_when
        上家 上一家 上份 前公司 那时 当时 那会儿 以前 曾 曾经 原来 原先 原本 本来 从前 当年 小时候 此前""",
    "once": """this_time this_once just_once for_now just_for_today just_for_this only_for_this for_this_one
        for_today temporarily 先凑合 这次 这一次 本次 这回 暂时 临时""",
    "reported": """says said claims claimed told tells according_to heard apparently allegedly supposedly rumor*
        rumour* suggests suggested recommends recommended wrote_that asking_for_a_friend
        帮同事问 帮朋友问 替朋友问 替同事问 里写 上写 写着 说 听说 据说 声称 据称 告诉 建议 认为 以为""",
    # Whole words that hold the character of a negation or a mark without being one.
    "plain": """day_off days_off time_off drop_off use_case no_one
        不错 不少 不同 不久 不断 差不多 对不起 区别 分别 级别 类别 性别 识别 告别 别名 别墅 个别 未来 无锡 无线
        无聊 无人机 非洲 南非 戒指 想法 思想 理想 小说 说明 说话 传说 若干 重要 摘要 只要求 其他 吉他 过敏 过期
        过程 对象 地址 中文 中国 中午 上海 上午 早上 晚上 上班 上线 上传 线上 会议 开会 会计 太原 台湾 台北 成都
        都市 用例 费用 应用 超时 超过 时间 时区 本地 版本 脚本 日本 文本 本科 笔记本 请假 请求 申请 邀请 需求 并发
        合并 当地 比赛 比例 真实 等级 更新 和平 周末 一起 一样 唯一 万能 十足 四川 三亚 九江 五金 零食 百度 千万""",
}

CHAT_SPELLINGS = {
    spelling: word
    for word, spellings in {
        "please": "pls plz",
        "you": "u ya",
        "your": "ur",
        "because": "cuz coz bc",
        "requests": "req reqs",
        "though": "tho",
        "thanks": "thx",
        "probably": "prob probs prolly",
        "definitely": "def",
        "quite": "kinda sorta",
        "really": "rly",
        "currently": "rn",
        "must": "gotta",
        "until": "till til",
        "through": "thru",
        "about": "abt",
        "people": "ppl",
        "years": "yrs",
        "minutes": "mins",
        "hours": "hrs",
    }.items()
    for spelling in spellings.split()
}

# A statement about one of these is not about the speaker.
PEOPLE = """mother father parent sister brother sibling wife husband partner spouse girlfriend boyfriend fiance
    son daughter child kid baby grandmother grandfather aunt uncle cousin niece nephew friend buddy roommate
    flatmate neighbor neighbour colleague coworker teammate boss manager client customer landlord doctor teacher
    character dog cat
    妈 爸 父母 姐 妹 哥 弟 老婆 老公 女朋友 男朋友 对象 儿子 女儿 孩子 奶奶 爷爷 外婆 外公 阿姨 叔叔 舅舅 朋友
    闺蜜 室友 邻居 同事 同学 老板 领导 经理 客户 房东 医生 老师 主角 角色 猫 狗"""
