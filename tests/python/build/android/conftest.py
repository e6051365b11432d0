import pytest

from etprof._build.android import AndroidOptions, build_android
from etprof._build.android_native import ABIS, prefix_variable


@pytest.fixture(scope="session", autouse=True)
def no_android_tools(tmp_path_factory):
    """Hide the user's SDK, NDK and prefixes, so that every machine tests the same build."""
    with pytest.MonkeyPatch.context() as patch:
        for name in ("ANDROID_NDK_HOME", "ANDROID_NDK_ROOT", "ANDROID_NDK", "ANDROID_SDK_ROOT"):
            patch.delenv(name, raising=False)
        patch.delenv("ETPROF_MIN_SDK", raising=False)
        for abi in ABIS:
            patch.delenv(prefix_variable(abi), raising=False)
        patch.setenv("ANDROID_HOME", str(tmp_path_factory.mktemp("empty-sdk")))
        yield


@pytest.fixture(scope="session")
def repository(no_android_tools, tmp_path_factory):
    folder = tmp_path_factory.mktemp("published") / "maven repository"
    build_android(AndroidOptions(publish=folder))
    return folder
