import os

import pytest

pytest.register_assert_rewrite("cases", "steps")

import steps  # noqa: E402


@pytest.fixture(autouse=True, scope="session")
def _keep_out_of_the_users_history(tmp_path_factory):
    os.environ["XDG_DATA_HOME"] = str(tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="session")
def built_steps(tmp_path_factory):
    return steps.build(tmp_path_factory.mktemp("steps"))


@pytest.fixture
def user(built_steps, tmp_path):
    return steps.User(built_steps, tmp_path)
