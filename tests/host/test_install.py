"""The installer, on real profile folders."""

import json
import sys

import pytest

from dsh_memory.host import profiles
from dsh_memory.host.install import install, uninstall
from dsh_memory.i18n import DshMemoryError


def tree(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def keys(notices):
    assert all(notice.say("en") != notice.say("zh") for notice in notices)
    return [notice.key.removeprefix("install.") for notice in notices if notice.key != "install.home"]


def edit_manifest(home, profile, change):
    folder = home / "profiles" / profile
    manifest = profiles.read_manifest(folder)
    change(manifest)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "package.json").write_text(json.dumps(manifest))


def add_other_dsh_memory(home):
    def add(manifest):
        manifest["dependencies"]["dsh-memory"] = "^1.4.0"
        manifest["dsh"]["profile"]["bundles"].append("dsh-memory")

    edit_manifest(home, "web", add)
    theirs = home / "profiles/web/node_modules/dsh-memory"
    theirs.mkdir(parents=True)
    (theirs / "package.json").write_text('{"name": "dsh-memory", "version": "1.4.0"}')


@pytest.mark.parametrize("profile", profiles.SHIPPED)
def test_a_profile_that_we_create_is_the_one_that_the_host_would(home, profile):
    home.run([home.dsh, "--profile", profile, "--dump-default-config"])
    install(home.root / "ours", [profile])
    uninstall(home.root / "ours", [profile])
    for name in ("package.json", "pnpm-workspace.yaml"):
        ours, hosts = (base / "profiles" / profile / name for base in (home.root / "ours", home.path))
        assert ours.read_text() == hosts.read_text()


def test_with_no_profile_named_it_takes_the_usual_and_the_existing_ones(tmp_path):
    for name in ("work", "desktop"):
        edit_manifest(tmp_path, name, lambda manifest: None)
    install(tmp_path, [])
    installed = [name for name in profiles.existing(tmp_path) if profiles.inspect(tmp_path, name).enabled]
    assert installed == ["headless", "sdk", "web", "work"]


def test_a_later_install_spreads_to_no_other_profile_and_switches_nothing_back_on(tmp_path):
    install(tmp_path, ["web"])
    edit_manifest(tmp_path, "web", lambda manifest: manifest["dsh"]["profile"]["bundles"].remove("dsh-memory"))
    assert keys(install(tmp_path, [])) == ["off"]
    assert profiles.existing(tmp_path) == ["web"]
    assert keys(install(tmp_path, ["web"])) == ["done"]
    assert profiles.inspect(tmp_path, "web").enabled


def test_installing_twice_changes_nothing(tmp_path):
    install(tmp_path, ["web"])
    before = tree(tmp_path)
    assert keys(install(tmp_path, ["web"])) == ["current"]
    assert tree(tmp_path) == before


def test_an_upgrade_replaces_every_file_of_the_older_copy(tmp_path):
    install(tmp_path, ["web"])
    code = tmp_path / "profiles/web/node_modules/dsh-memory/dsh_memory/bundle"
    (code / "index.js").write_text("old")
    (code / "retired.js").write_text("old")
    assert not profiles.inspect(tmp_path, "web").current
    assert keys(install(tmp_path, [])) == ["updated"]
    found = profiles.inspect(tmp_path, "web")
    assert (found.current, found.python) == (True, sys.executable)
    assert not (code / "retired.js").exists()


def test_uninstalling_keeps_the_patch_the_memory_and_other_plugins(tmp_path):
    edit_manifest(tmp_path, "web", lambda manifest: manifest["dependencies"].update({"邻居": "1"}))
    kept = [tmp_path / "profiles/web/cordis.patch.yml", tmp_path / "memory/long-term/facts.md"]
    for path in kept:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("- mine\n")
    before = profiles.read_manifest(tmp_path / "profiles/web")
    install(tmp_path, ["web"])
    assert keys(uninstall(tmp_path, [])) == ["removed", "kept"]
    assert keys(uninstall(tmp_path, [])) == ["nowhere"]
    assert profiles.read_manifest(tmp_path / "profiles/web") == before
    assert [path.read_text() for path in kept] == ["- mine\n"] * 2
    assert not list(tmp_path.rglob("*.js"))


def test_uninstalling_from_one_profile_leaves_the_other_whole(tmp_path):
    install(tmp_path, ["web", "sdk"])
    uninstall(tmp_path, ["web"])
    assert profiles.inspect(tmp_path, "sdk").current
    assert (tmp_path / "profiles/sdk" / profiles.SOURCE.removeprefix("file:") / "package.json").exists()


def test_the_other_dsh_memory_is_neither_overwritten_nor_removed_unasked(tmp_path):
    add_other_dsh_memory(tmp_path)
    before = tree(tmp_path / "profiles")
    with pytest.raises(DshMemoryError, match="--force"):
        install(tmp_path, ["sdk", "web"])
    assert keys(uninstall(tmp_path, ["web"])) == ["absent", "kept"]
    assert tree(tmp_path / "profiles") == before


def test_force_moves_the_other_dsh_memory_aside(tmp_path):
    add_other_dsh_memory(tmp_path)
    assert keys(install(tmp_path, ["web"], force=True)) == ["replaced", "done"]
    assert profiles.inspect(tmp_path, "web").bundles.count("dsh-memory") == 1
    [aside] = tmp_path.glob("dsh-memory/replaced-web-*/dsh-memory/package.json")
    assert "1.4.0" in aside.read_text()


def test_a_linked_checkout_is_unlinked_and_left_intact(tmp_path):
    checkout = tmp_path / "checkout"
    (checkout / "dsh_memory/bundle").mkdir(parents=True)
    (checkout / "dsh_memory/bundle/index.js").write_text("mine")
    (tmp_path / "profiles/web/node_modules").mkdir(parents=True)
    (tmp_path / "profiles/web/node_modules/dsh-memory").symlink_to(checkout)
    before = tree(checkout)
    install(tmp_path, ["web"])
    uninstall(tmp_path, ["web"])
    assert tree(checkout) == before


@pytest.mark.parametrize("name", ["wbe", "../web", "", "node_modules", "a\\b"])
def test_a_wrong_profile_name_changes_nothing(tmp_path, name):
    with pytest.raises(DshMemoryError, match="profile"):
        install(tmp_path, ["web", name])
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("text", ["{", "[]", '{"dependencies": []}', '{"dsh": {"profile": {"bundles": "x"}}}'])
def test_a_damaged_manifest_is_named_and_left_alone(tmp_path, text):
    path = tmp_path / "profiles/web/package.json"
    path.parent.mkdir(parents=True)
    path.write_text(text)
    with pytest.raises(DshMemoryError, match=r"package\.json"):
        install(tmp_path, [])
    assert tree(tmp_path) == {path: text.encode()}
