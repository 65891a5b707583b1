"""A plugin, so that all the tiering tests share two clusters."""

import contextlib

import pytest

from .tiering import Pair, clusters


@pytest.fixture(scope="session")
def postgresql_clusters():
    with clusters() as both:
        yield both


@pytest.fixture
def pair(postgresql_clusters):
    with contextlib.closing(Pair(*postgresql_clusters)) as pair:
        yield pair
