import fcntl
import os

import pytest

pytest.register_assert_rewrite("cases", "steps")

import cases  # noqa: E402
import steps  # noqa: E402


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """A test marked `alone` waits for those in progress, and holds the door against new ones."""
    with open(cases.BUILD / "door.lock", "w") as door, open(cases.BUILD / "room.lock", "w") as room:
        fcntl.flock(door, fcntl.LOCK_EX)
        fcntl.flock(room, fcntl.LOCK_EX if item.get_closest_marker("alone") else fcntl.LOCK_SH)
        fcntl.flock(door, fcntl.LOCK_UN)
        return (yield)


@pytest.fixture(autouse=True, scope="session")
def _keep_out_of_the_users_history(tmp_path_factory):
    os.environ["XDG_DATA_HOME"] = str(tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="session")
def built_steps(tmp_path_factory):
    return steps.build(tmp_path_factory.mktemp("steps"))


@pytest.fixture
def user(built_steps, tmp_path):
    return steps.User(built_steps, tmp_path)
