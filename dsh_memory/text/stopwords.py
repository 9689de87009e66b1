"""What search knows about English and Chinese before it has seen any memory."""

from __future__ import annotations


def _listed(words: str) -> frozenset[str]:
    return frozenset(words.split())


STOP_WORDS = _listed("""
    a about above after again against all also am an and any are aren as at be because been before being below between
    both but by can cannot could couldn did didn do does doesn doing don done down during each either else few for from
    further had hadn has hasn have haven having he her here hers herself him himself his how i if in into is isn it its
    itself just me might more most much must my myself no nor not of off on once only onto or other our ours ourselves
    out over own same shall she should shouldn so some such than that the their theirs them themselves then there these
    they this those through to too under until up upon us very was wasn we were weren what when where whether which
    while who whom whose why will with would wouldn you your yours yourself yourselves
    im ive youre dont didnt doesnt isnt cant thats whats
""")

# Forms that a suffix stemmer cannot reach. Those that are as often another word (left, rose, bit) are not here.
IRREGULAR = {
    form: forms.split("/")[0]
    for forms in _listed("""
        become/became begin/began/begun break/broke/broken bring/brought build/built buy/bought catch/caught
        child/children choose/chose/chosen come/came draw/drew/drawn drink/drank/drunk drive/drove/driven eat/ate/eaten
        fall/fell/fallen feed/fed feel/felt fight/fought find/found fly/flew/flown foot/feet forget/forgot/forgotten
        freeze/froze/frozen get/got/gotten give/gave/given go/went/gone/goes grow/grew/grown hang/hung hear/heard
        hide/hid/hidden hold/held keep/kept know/knew/known lead/led learn/learnt lend/lent lose/lost make/made man/men
        mean/meant meet/met mouse/mice pay/paid person/people ride/rode/ridden run/ran say/said see/saw/seen
        seek/sought sell/sold send/sent shoot/shot show/shown sing/sang/sung sit/sat sleep/slept speak/spoke/spoken
        spend/spent stand/stood steal/stole/stolen stick/stuck swim/swam/swum take/took/taken teach/taught tell/told
        think/thought throw/threw/thrown tooth/teeth understand/understood wake/woke/woken wear/wore/worn win/won
        woman/women write/wrote/written allergy/allergic
    """)
    for form in forms.split("/")[1:]
}

# Characters that are grammar when they stand alone, though many also occur in words (目的, 了解).
STOP_CHARACTERS = frozenset(
    "的了着是在和与或也都就还又很太我你您他她它们这那哪个些么什啥怎吗呢吧啊呀哦嗯哈啦嘛把被给让从对不没有其之而"
)

# Too common, as words by themselves, to show that two texts are about the same thing.
WEAK_CHARACTERS = frozenset(
    "一二三两几上下中里内外前后大小多少好来去到用做写看说要想能会为以于等点次条行加改再才只得地过"
)

STOP_PAIRS = _listed("""
    一个 一些 一下 一点 可以 可能 应该 因为 所以 但是 可是 如果 虽然 然后 而且 并且 或者 以及 已经 曾经 正在 为什 如何
    多少 么样 非常 比较 关于 对于 自己 这样 那样 这里 那里 哪里 这种 那种 是否 来着 时候
""")

# Greetings, thanks and steering of the conversation itself. They never call for a memory.
SMALL_TALK = """
    hi hello hey hiya yo howdy greetings bye goodbye cya morning afternoon evening night goodnight welcome
    thanks thank thx ty cheers appreciate please pls sorry apologies oops pardon excuse mistake worries
    yes yeah yep yup nope nah ok okay alright sure right wrong correct exactly indeed agree true fine gotcha
    good great nice cool awesome amazing perfect excellent wonderful brilliant lovely interesting funny glad
    lol haha hehe lmao wow oh ah hmm um uh huh ugh btw well really actually maybe anyway never mind nevermind
    wait hold hang stop continue proceed ahead carry retry redo undo skip cancel repeat ready second sec moment
    help helpful sound sense guess lot bit later soon now still already
    shorter longer simpler briefly elaborate rephrase
    你好 您好 哈喽 早上好 早安 上午好 中午好 下午好 晚上好 晚安 再见 拜拜 回头见 回头聊 好久不见 在吗 在不在 最近怎么样
    谢谢 感谢 多谢 谢了 辛苦了 客气 麻烦 请问 抱歉 对不起 不好意思 没关系 没事 没问题 帮忙 帮大忙 帮我 好的 好吧 好啊
    好呀 好了 行吧 行了 可以 收到 明白了 知道了 懂了 了解 对的 是的 没错 不对 错了 弄错 搞错 算了 随便 不错 很好 太好了
    太棒了 真棒 厉害 完美 有意思 有道理 原来如此 真的 确实 呵呵 嘿嘿 哎呀 等一下 等等 稍等 继续 接着 停止 停下 暂停 重来
    重试 再来 再试 试试 取消 撤销 跳过 开始 就这样 详细 简单 简短
"""

# Words that fit any conversation, whether about life or about code. They are rare in a young store, or in one about
# something else, but that does not make them telling.
EVERYDAY = """
    add allow answer ask become begin bring call change check choose come create describe end example explain feel
    find finish follow get give go happen hear keep know learn leave let like look love make mean mention move need
    open put question read remember remind say see seem send set share show start suggest summarize take talk tell
    think translate try turn understand use want work write
    bad best better big different difference easy enough every everything anything something nothing someone fast
    first full hard high important kind large largest last little long low many new next old one two three part
    possible quick real short simple slow small stuff thing type way whole without back day time today people idea
    job tomorrow point problem issue case reason result step detail name number word another instead always ever even
    algorithm api app application argument array async bash branch bug build cache class clean client code column
    command comment commit compile component config configuration convert copy crash data database date debug
    default delete dependency dictionary directory doc docstring document documentation duplicate element empty
    endpoint error exception execute expression fail failure field file filter fix folder format function generate
    handle hint implement import improve index input install integer interface item key library line link lint list
    load log logic loop match memory merge message method missing module null object optimize option output package
    page parallel parameter parse path performance print process program project query refactor regex remove rename
    replace request response return reverse review rewrite row run save script search server service size sort split
    status string support syntax system table test text tree undefined unit update user validate value variable
    version warning
    smaller bigger larger faster slower easier simpler cleaner everywhere everyone four five ten piece pass unused undo
    revert stack trace readme git form button login status complexity thread hash leak migration schema syntax snippet
    typeerror valueerror keyerror nullpointerexception pointer constant operator condition statement framework
    python javascript typescript java rust sql html css json yaml csv http py js ts
    知道 觉得 感觉 认为 记得 告诉 提到 说过 说说 聊聊 看看 看到 想要 需要 应该 喜欢 希望 打算 进行 使用 出现 发现 发生
    完成 问题 东西 事情 情况 方法 办法 方式 意思 内容 时间 地方 原因 结果 例子 区别 建议 解释 介绍 总结 翻译 回答 说明
    分析 现在 今天 最近 之前 以前 之后 以后 上次 当时 一直 一样 一起 一次 一遍 一段 特别 重新 所有 每个 两个 几个 第一
    最后 最大 这段 下面 上面 里面 不同 更好 重要 主要 具体 快速 能够 不能 不会 不要 做什么 干什么 代码 函数 方法 变量
    参数 类型 对象 接口 模块 组件 脚本 程序 项目 文件 文件夹 目录 路径 配置 依赖 版本 文档 注释 注解 数据 数据库 字段
    索引 查询 数组 列表 字典 字符串 正则 表达式 循环 递归 算法 排序 复杂度 逻辑 异步 并行 并发 线程 内存 缓存 测试
    单元测试 用例 错误 报错 异常 失败 警告 日志 调试 修复 修改 改成 改为 转成 转换 重构 重命名 优化 性能 实现 编写
    写一个 写个 添加 增加 加上 加一个 删除 删掉 去掉 更新 替换 合并 提交 分支 创建 生成 安装 运行 执行 编译 构建 检查
    处理 解析 匹配 找出 查找 全部 通过 确定 没用 重复 导入 导出 审查 进程 表单 按钮 登录 日期 状态码 原理 语法 常量 条件
    语句 框架 指针 哈希 读取 写入 加载 保存 输入 输出 打印 返回 请求 响应 状态 服务 命令 命令行 格式 页面 功能 支持 指定
    用户 系统 信息 另一个 另外
"""
