import pytest

from dsh_memory.text import errors
from tests.work.outputs import OUTPUTS


def repeats(error, text):
    return errors.key_of(error) in set(errors.keys_in(text)) and bool(errors.lines_with(error, "make", text))


@pytest.mark.parametrize(("output", "line"), OUTPUTS)
def test_the_line_that_names_the_cause_is_found_and_known_again_in_no_other_output(output, line):
    assert errors.error_line(output) == line
    assert [other for other, _ in OUTPUTS if repeats(line, other)] == [output]


@pytest.mark.parametrize(
    ("error", "again"),
    [
        ("a.c:4:10: fatal error: foo.h: No such file", "/srv/app/a.c:71:2: fatal error: foo.h: No such file"),
        ("OSError: locked: '/tmp/pytest-7/t0/data.db'", "OSError: locked: '/tmp/pytest-31/t1/data.db'"),
        ("cannot open /tmp/tmpk2_x9qzb for writing", "cannot open /var/folders/zz/T/tmpa81mmxcv for writing"),
        (
            "job 3daacf54-5288-4526-aea4-dc9091814464 lost at 0x7f12",
            "job 0b1c2d3e-aaaa-4bbb-8ccc-0123456789ab lost at 0x5a",
        ),
        ("sh: 1: agent: not found", "2025-09-18T23:19:24.5746576Z sh: 12: agent: not found"),
        ('npm ERR! Missing script: "build"', '\x1b[31mnpm error\x1b[0m Missing script: "build"'),
        ("E   KeyError: 'user_id'", "again KeyError: 'user_id', why?"),
        ("错误：找不到模块 zod", "还是不行。错误：找不到模块 zod"),
    ],
)
def test_lines_ids_times_and_temporary_paths_do_not_make_an_error_new(error, again):
    assert repeats(error, again)


@pytest.mark.parametrize(
    ("error", "other"),
    [
        ("No module named 'yaml'", "No module named 'yaml.loader'"),
        ('Missing script: "build"', 'Missing script: "build:docs"'),
        ("Request failed with status code 404 at /users", "Request failed with status code 500 at /users"),
        ("cannot read '/tmp/app/a.txt': not found", "cannot read '/tmp/app/b.txt': not found"),
    ],
)
def test_another_name_or_status_is_another_error(error, other):
    assert repeats(error, error)
    assert not repeats(error, other)


@pytest.mark.parametrize(
    "error",
    [
        "exit code 1",
        "Error: Process completed with exit code 1.",
        "make: *** [Makefile:2: docs] Error 1",
        "Segmentation fault (core dumped)",
        "1 failed, 3 passed in 0.12s",
        "E   assert 1 == 2",
        "Permission denied",
        "构建失败",
    ],
)
def test_a_generic_error_is_never_known(error):
    assert not repeats(error, error)
