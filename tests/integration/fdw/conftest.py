"""The fixtures for the extension are in support/fdw.py, since the sink's tests use them too."""

import pytest
from support.roles import backend_in


@pytest.fixture
def postgres_server(fdw_server):
    return fdw_server


@pytest.fixture
def postgres(fdw):
    """So that the fixtures which build on it, such as `member`, use the database with the extension."""
    return fdw


@pytest.fixture
def backend(fdw):
    with backend_in(fdw) as backend:
        yield backend
