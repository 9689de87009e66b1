"""`dsh-memory`, run in this process on a World."""

import json

from dsh_memory.cli import main


class Terminal:
    def __init__(self, world, monkeypatch, capsys):
        self.world, self._monkeypatch, self._capsys = world, monkeypatch, capsys
        monkeypatch.setenv("LC_ALL", "en_US.UTF-8")

    def run(self, *words, on=None, cwd=None):
        """(exit code, stdout, stderr)"""
        world = on or self.world
        self._monkeypatch.setenv("DSH_HOME", str(world.home))
        self._monkeypatch.chdir(cwd or world.project)
        self._capsys.readouterr()
        return main([str(word) for word in words]), *self._capsys.readouterr()

    def __call__(self, *words, **where):
        code, out, err = self.run(*words, **where)
        assert code == 0, out + err
        return out

    def json(self, *words, **where):
        return json.loads(self(*words, "--json", **where))

    def error(self, *words, **where):
        code, out, err = self.run(*words, **where)
        assert code != 0
        assert out == ""
        assert err.startswith("dsh-memory: ")
        assert err.count("\n") == 1
        return err


def put(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def block(name, body):
    return f"<!-- dsh-memory:{name} -->\n{body}\n<!-- /dsh-memory:{name} -->\n"
