"""A key covers the versions of the features that are called inside."""

import numpy as np
import pytest

import soundalike as sa
from soundalike import features as F
from soundalike.graph import FEATURES
from soundalike.graph.recipe import forget_plans
from soundalike.similarity import as_method


@pytest.fixture
def registry(monkeypatch):
    monkeypatch.setattr(FEATURES, "_definitions", dict(FEATURES._definitions))


def keys_with(version, definition, build):
    usual = definition.version
    definition.version = version
    forget_plans()
    try:
        return build()
    finally:
        definition.version = usual
        forget_plans()


def test_a_change_to_timbre_changes_the_keys_of_only_the_methods_that_use_it():
    def keys():
        return {name: as_method(name).signature.key for name in ("scene", "events", "mfcc", "nmf")}

    before = keys()
    after = keys_with(F.timbre.version + 1, F.timbre, keys)
    assert {name for name in before if before[name] != after[name]} == {"scene", "events"}
    assert keys() == before


@pytest.mark.parametrize("inner", ["mel", "decibels"])
def test_a_feature_that_only_returns_anothers_node_follows_it_too(inner):
    def keys():
        return {F.log_mel().key, F.statistics(F.log_mel()).key}

    assert not keys() & keys_with(7, FEATURES[inner], keys)


def test_a_feature_that_is_defined_again_reaches_those_that_call_it(registry):
    def scaled(frames: sa.Node) -> sa.Node:
        return frames.map(np.abs)

    @sa.feature
    def outer(frames: sa.Node) -> sa.Node:
        return F.statistics(F.scaled(frames))

    keys = set()
    for version in (1, 2, 3):
        sa.feature(version=version)(scaled)
        keys.add(outer().key)
    assert len(keys) == 3


def test_keys_are_those_that_release_0_1_0_made(registry):
    @sa.feature(version=3)
    def mine(frames: sa.Node) -> sa.Node:
        return frames.map(np.abs)

    assert F.mfcc().key == "b6d6aae14b0548b4ca211dc85f9705f2"
    assert F.statistics(mine()).key == "67a769a1f8d0092a67fd3376a8cc6f2e"
