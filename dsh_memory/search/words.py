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
        woman/women write/wrote/written
    """)
    for form in forms.split("/")[1:]
}

# Characters that are grammar when they stand alone, though many also occur in words (目的, 了解).
STOP_CHARACTERS = frozenset(
    "的了着是在和与或也都就还又很太我你您他她它们这那哪个些么什啥怎吗呢吧啊呀哦嗯哈啦嘛把被给让从对不没有其之而"
)

STOP_PAIRS = _listed("""
    一个 一些 一下 一点 可以 可能 应该 因为 所以 但是 可是 如果 虽然 然后 而且 并且 或者 以及 已经 曾经 正在 为什 如何
    多少 么样 非常 比较 关于 对于 自己 这样 那样 这里 那里 哪里 这种 那种 是否 来着 时候
""")
