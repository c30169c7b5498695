"""Pins, against a Hub cache made here. Nothing reaches the network."""

import hashlib
from unittest.mock import Mock

import pytest

from pytest_vlm.backends.local.source import Repository, parse_source
from pytest_vlm.core.errors import Failure, UsageError

PIN, MIRRORS = "a" * 40, "b" * 40
PINNED = Repository("acme/eyes", PIN, hashlib.sha256(b"pinned").hexdigest())


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """Serves `hub.revisions`, {revision: (commit, weights)}, and lists what it is asked for."""
    from huggingface_hub import constants
    from huggingface_hub.errors import HfHubHTTPError

    from pytest_vlm.backends.local import download

    class Hub(list):
        revisions = None

    asked, home = Hub(), tmp_path / "hub" / "models--acme--eyes"
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(home.parent))

    def serve(source, revision, weights, say):
        asked.append(revision)
        if asked.revisions is None:
            raise ConnectionError("no route")
        if revision not in asked.revisions:
            raise HfHubHTTPError("gone", response=Mock(status_code=404, headers={}))
        commit, content = asked.revisions[revision]
        (home / "snapshots" / commit).mkdir(parents=True, exist_ok=True)
        (home / "snapshots" / commit / "model.safetensors").write_bytes(content)
        (home / "refs").mkdir(exist_ok=True)
        (home / "refs" / revision).write_text(commit, encoding="utf-8")
        return home / "snapshots" / commit

    monkeypatch.setattr(download, "_download", serve)
    asked.fetch = lambda source: download.fetch(source, lambda line: None).name
    return asked


def test_the_pin_is_asked_for_first_and_only_once(hub):
    hub.revisions = {PIN: (PIN, b"pinned"), "main": (MIRRORS, b"newer")}
    assert [hub.fetch(PINNED), hub.fetch(PINNED)] == [PIN, PIN]
    assert hub == [PIN]


def test_a_mirrors_default_branch_does_if_the_weights_match(hub):
    hub.revisions = {"main": (MIRRORS, b"pinned")}
    assert [hub.fetch(PINNED), hub.fetch(PINNED)] == [MIRRORS, MIRRORS]
    assert hub == [PIN, "main"]


def test_other_weights_are_refused(hub):
    hub.revisions = {"main": (MIRRORS, b"newer")}
    with pytest.raises(Failure, match="not the pinned ones; hf:acme/eyes") as caught:
        hub.fetch(PINNED)
    assert caught.value.fatal


def test_a_users_revision_has_no_stand_in(hub):
    hub.revisions = {"main": (MIRRORS, b"newer")}
    with pytest.raises(Failure, match="could not download acme/eyes: the Hub answered 404"):
        hub.fetch(Repository("acme/eyes", "v2"))


def test_without_a_network_it_gives_up_after_one_try(hub):
    with pytest.raises(Failure, match=r"no route\. For a copy on disk"):
        hub.fetch(PINNED)
    assert hub == [PIN]


def test_values(tmp_path):
    (tmp_path / "models" / "v@2").mkdir(parents=True)
    assert parse_source("acme/eyes@v2", tmp_path) == Repository("acme/eyes", "v2")
    assert parse_source("models/v@2", tmp_path) == tmp_path / "models" / "v@2"
    for bad in ("", "./gone", "a/b/c", "C:\\models\\eyes", "models@v2"):
        with pytest.raises(UsageError):
            parse_source(bad, tmp_path)
