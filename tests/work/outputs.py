"""What failing tools print, shortened, each with the line that names the cause."""


def case(before, line, after=""):
    return f"{before}\n{line}\n{after}", line.strip()


OUTPUTS = [
    case(
        "===== ERRORS =====\nImportError while importing test module '/srv/test_a.py'.\n    import yamlx",
        "E   ModuleNotFoundError: No module named 'yamlx'",
        "ERROR test_a.py\n===== 1 error in 0.05s =====",
    ),
    case(">       assert 1+1 == 9\nE       assert (1 + 1) == 9", "FAILED test_b.py::test_total - assert (1 + 1) == 9"),
    case('Traceback (most recent call last):\n    raise ValueError("error: no")', "ValueError: no tenant given"),
    case("", "b.ts:4:7 - error TS2322: Type 'string' is not a 'number'.", "Found 1 error in b.ts:4"),
    case("b.c:1:1: warning: unused 'error'", "b.c:(.text+0x23): undefined reference to `sqrt'", "collect2: error: ld"),
    case("npm error code ENOENT", 'npm error Missing script: "build"', "npm error A complete log of this run"),
    case("> x start\n  throw err;\n  ^", "Error: Cannot find module 'express'", "    at Module._load (node:1:2)"),
    case("   Compiling k v0.1.0", "error[E0382]: borrow of moved value: `a`", "error: could not compile `k`"),
    case("test error_is_shown ... ok", "test adds ... FAILED", "error: test failed, to rerun pass `--bin k`"),
    case("Auto-merging f", "CONFLICT (content): Merge conflict in f", "Automatic merge failed; fix conflicts"),
    case("", "bash: line 1: pnpm: command not found", "make: *** [Makefile:2: all] Error 127"),
]
