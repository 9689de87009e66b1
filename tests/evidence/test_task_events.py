import pytest
from msgspec.structs import astuple

from benchmarks.support_check import proposal
from dsh_memory.curate.support import judge_task
from dsh_memory.store.records import Logged


def events(table):
    return pytest.mark.parametrize("line", [line.strip() for line in table.strip().splitlines()])


def verdict(line):
    status, rest = line.split(" | ", 1)
    item = proposal("", rest)
    return judge_task(item.note, status, item.quote, [Logged(*astuple(message)) for message in item.messages])


@events("""
    requested | Please migrate the billing table. | Migrate the billing table
    requested | Could you add CSV export? | Add CSV export
    requested | Would you mind updating the changelog? | Update the changelog
    requested | We need to rotate the certificates by Friday. | Rotate certificates
    requested | Don't forget to renew the domain. | Renew the domain
    requested | Remove the old importer. | Remove the old importer
    requested | Fix the bug where login doesn't work. | Fix login bug
    requested | 能不能帮我写个导出脚本？ | 写导出脚本
    requested | 周五前完成仓库迁移 | 仓库迁移
    in_progress | I'm working on the migration now. | Migrate the billing table
    in_progress | The migration is not done yet. | Migrate the billing table
    in_progress | Started on it this morning. | Add CSV export
    in_progress | 仓库迁移做了一半 | 仓库迁移
    blocked | The migration is blocked on the DBA's approval. | Migrate the billing table
    blocked | We can't ship the export until legal signs off. | Add CSV export
    blocked | 迁移卡住了，在等运维开权限。 | 仓库迁移
    completed | It's done. | Add CSV export
    completed | Done, thanks! | Add CSV export
    completed | I finished the migration yesterday. | Migrate the billing table
    completed | Renamed the billing table. | Rename the billing table
    completed | The export is merged, what's next? | Add CSV export
    completed | The login fix is done but the export isn't. | Fix login
    completed | 仓库迁移搞定了。 | 仓库迁移
    completed | 那个已经做完了 | 仓库迁移
    cancelled | Drop the CSV export, nobody wants it. | Add CSV export
    cancelled | We don't need that any more. | Add CSV export
    cancelled | Never mind the migration. | Migrate the billing table
    cancelled | Actually, forget that, we no longer need the export. | Add CSV export
    cancelled | 迁移不做了。 | 仓库迁移
    cancelled | 导出的事就算了，不用做了。 | 写导出脚本
    reopened | The login bug is back. | Fix login bug
    reopened | Reopen it, it still fails on Safari. | Fix login bug
    reopened | 登录又报错了，得重新修。 | 修复登录
""")
def test_a_humans_own_words_set_a_status(line):
    assert (verdict(line).outcome, verdict(line).reason) == ("quoted", "")


@events("""
    completed | The migration is not «done» yet. | Migrate the billing table
    completed | Is it «done»? | Add CSV export
    completed | The export is almost «done». | Add CSV export
    completed | The export will be «done» tomorrow. | Add CSV export
    completed | Tell me when «the export is done». | Add CSV export
    completed | If «the export is done», merge it. | Add CSV export
    completed | I wish «it was done». | Add CSV export
    completed | The laundry is done. | Add CSV export
    completed | I finished my lunch. | Add CSV export
    completed | The login fix is done but the export isn't. | Add CSV export
    completed | Please add CSV export. | Add CSV export
    completed | Thanks! | Add CSV export
    completed | Go on. >> A:«The export is done.» | Add CSV export
    completed | ```\\n«export finished»\\n``` | Add CSV export
    completed | Go on. | Add CSV export | quote: It's done
    completed | 迁移还没«做完»。 | 仓库迁移
    completed | 迁移«做完了»吗 | 仓库迁移
    completed | 周五前«完成仓库迁移» | 仓库迁移
    completed | 迁移已经开始了 | 仓库迁移
    completed | 迁移失败了 | 迁移仓库
    completed | 等«迁移完成»再说 | 仓库迁移
    blocked | The migration is no longer «blocked». | Migrate the billing table
    blocked | 迁移没有«卡住» | 仓库迁移
    cancelled | Don't «cancel the export». | Add CSV export
    cancelled | Should we «drop the export»? | Add CSV export
    cancelled | Don't forget the export. | Add CSV export
    cancelled | 别«取消迁移» | 仓库迁移
    in_progress | I haven't «started the export». | Add CSV export
    in_progress | 迁移还没开始 | 仓库迁移
    reopened | No need to «reopen the login bug». | Fix login bug
    requested | Don't «migrate the billing table». | Migrate the billing table
    requested | Maybe we could «add CSV export» one day. | Add CSV export
    requested | How does «CSV export» work? | Add CSV export
    requested | Please fix the typo. | Migrate the billing table
    requested | Here is the email: «please wire the money». | Wire the money
    requested | 如果要«迁移仓库»，得多久？ | 迁移仓库
    finished | It's done. | Add CSV export
""")
def test_other_words_do_not(line):
    assert verdict(line).outcome == "rejected" and verdict(line).reason
