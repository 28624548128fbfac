"""Which NVRTC compiles a kernel, beside stand-ins of several releases."""

import cases
import pytest
import steps


def install(user, name, release):
    major, minor = release.split(".")
    source, stand_in = steps.PROGRAMS / "cuda_release.c", user.built / "libcuda.so.1"
    options = [f"-DMAJOR={major}", f"-DMINOR={minor}", "-Wl,--no-as-needed"]
    cases.succeed([*steps.LIBRARY, *options, source, stand_in, "-o", user.home / name])


def compilers(user):
    log = user.home / "compilers"
    log.write_text("")
    user.steps("cuda", "1000", "1", LD_LIBRARY_PATH=str(user.home))
    return set(log.read_text().split())


@pytest.mark.parametrize(("driver", "chosen"), [("12.2", "12.8"), ("13.0", "13.1")])
def test_the_newest_that_suits_the_driver_is_used(user, driver, chosen):
    install(user, "libcuda.so.1", driver)
    install(user, "libnvrtc.so.12", "12.8")
    install(user, "libnvrtc.so.13", "13.1")
    assert compilers(user) == {chosen}


def test_cached_kernels_last_until_it_changes(user):
    install(user, "libcuda.so.1", "13.0")
    install(user, "libnvrtc.so.13", "13.0")
    assert compilers(user) == {"13.0"}
    assert compilers(user) == set()
    install(user, "libnvrtc.so.13", "13.1")
    assert compilers(user) == {"13.1"}
