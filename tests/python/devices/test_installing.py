import pytest

from etprof import EtprofError
from etprof._devices.adb.errors import LinkError, TransferError
from etprof._devices.android import AndroidDevice
from etprof._devices.interface import DeviceInfo
from etprof._devices.setup import Runtime, Setup
from etprof._devices.testapp import PACKAGE
from support.names import AWKWARD_NAMES

ANDROID_6 = {"ro.build.version.sdk": "23", "ro.build.version.release": "6.0.1"}

FAILURES = {
    "INSTALL_FAILED_NO_MATCHING_ABIS": "Build for this phone's ABI",
    "INSTALL_FAILED_UPDATE_INCOMPATIBLE": "Uninstall the old app",
    "INSTALL_FAILED_INVALID_APK": "Delete the build folder",
    "INSTALL_FAILED_TEST_ONLY": "refuses test apps",
    "INSTALL_FAILED_VERSION_DOWNGRADE": "Uninstall the newer app",
    "INSTALL_FAILED_INSUFFICIENT_STORAGE": "Free some space",
    "INSTALL_FAILED_OLDER_SDK": "Android 6.0 or later",
    "INSTALL_FAILED_USER_RESTRICTED": "Install via USB",
    "INSTALL_PARSE_FAILED_NO_CERTIFICATES": "Delete the build folder",
    "INSTALL_FAILED_OF_A_NEW_KIND": "Check that the phone is unlocked",
}


@pytest.fixture
def device(device):
    device.setup = Setup(Runtime.java)
    return device


@pytest.fixture(autouse=True)
def build(use_build):
    return use_build()


def test_description(device, fake):
    fake.phone.configure(thermal_status=3)
    assert device.describe() == DeviceInfo("Stand-in 8", "Android 14", "arm64-v8a", "severe")


def test_android_6_has_no_thermal_state_and_installs(device, fake):
    fake.phone.set_properties(ANDROID_6)
    fake.max_payload = 4096
    device.prepare()
    assert device.describe().thermal_state is None
    assert PACKAGE in fake.phone.packages()


def test_the_app_is_installed_only_when_it_changed(device, fake, use_build):
    device.prepare()
    device.prepare()
    assert len(fake.phone.commands("pm", "install")) == len(fake.services.pushed) == 1
    changed = use_build()
    device.prepare()
    assert (fake.phone.app_folder(PACKAGE) / "base.apk").read_bytes() == changed.apk.read_bytes()


@pytest.mark.parametrize(("code", "fix"), FAILURES.items())
def test_install_failures(device, fake, code, fix):
    fake.phone.configure(install_failure=code)
    with pytest.raises(EtprofError, match=f"{fake.address}: cannot install .*{code}.*{fix}"):
        device.prepare()
    assert not list(fake.phone.tmp.rglob("*.apk"))


def test_android_6_reports_a_failure_with_exit_status_0(device, fake):
    fake.phone.set_properties(ANDROID_6)
    fake.phone.configure(install_failure="INSTALL_FAILED_INSUFFICIENT_STORAGE")
    with pytest.raises(EtprofError, match=r"\[INSTALL_FAILED_INSUFFICIENT_STORAGE\]\. Free"):
        device.prepare()


def test_a_failure_with_no_code(device, fake):
    fake.phone.configure(apk_unreadable=True)
    with pytest.raises(EtprofError, match="Error: Unable to open file") as raised:
        device.prepare()
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize("clash", ["UPDATE_INCOMPATIBLE", "VERSION_DOWNGRADE"])
def test_a_test_app_from_elsewhere_is_replaced(device, fake, clash):
    fake.phone.register({"package": PACKAGE, "clashes": f"INSTALL_FAILED_{clash}"})
    device.prepare()
    assert fake.phone.commands("pm", "uninstall") == [["pm", "uninstall", PACKAGE]]
    assert fake.phone.packages()[PACKAGE]["instrumentations"]


def test_native_is_the_default_even_where_java_can_be_built(link):
    assert AndroidDevice(link).runtime is Runtime.native


def test_java_that_cannot_be_built_is_refused_with_what_it_lacks(device, fake, use_build):
    use_build(abis=("x86_64",))
    with pytest.raises(EtprofError, match=r"(?s)--runtime native.*ETPROF_EXECUTORCH_ARM64_V8A"):
        device.prepare()
    assert not fake.services.pushed


def test_an_app_is_given_no_library(device, tmp_path):
    device.setup = Setup(Runtime.java, libraries=(tmp_path / "kernels.so",))
    with pytest.raises(EtprofError, match="an app cannot load a --library"):
        device.prepare()


@pytest.mark.parametrize("name", AWKWARD_NAMES)
def test_a_file_is_pushed_once_under_its_own_name(link, fake, tmp_path, name):
    (tmp_path / name).write_text("weights")
    [path] = {AndroidDevice(link).stage(tmp_path / name) for _ in range(2)}
    assert path.endswith(f"/{name}") and link.run(["cat", path]).text == "weights"
    assert len(fake.services.pushed) == 1
    assert not list(fake.phone.root.rglob("expanded"))


def test_a_file_is_pushed_again_when_either_side_changed(link, fake, tmp_path):
    model = tmp_path / "model.pte"
    model.write_text("first")
    AndroidDevice(link).stage(model)
    next(fake.phone.tmp.rglob("model.pte")).write_text("worse")
    device = AndroidDevice(link)
    assert link.run(["cat", device.stage(model)]).text == "first"
    model.write_text("later")
    assert link.run(["cat", device.stage(model)]).text == "later"


def test_a_push_that_was_cut_or_damaged_is_not_taken_for_the_file(device, link, fake, tmp_path):
    model = tmp_path / "model.pte"
    model.write_bytes(bytes(range(256)) * 4096)
    fake.services.cut_push_after = 100_000
    with pytest.raises(LinkError):
        device.stage(model)
    fake.services.corrupts_pushes = True
    with pytest.raises(TransferError, match="another hash"):
        device.stage(model)
    fake.services.corrupts_pushes = False
    assert link.run(["cat", device.stage(model)]).stdout == model.read_bytes()


def test_unstage_removes_only_the_copy_that_this_command_pushed(device, link, fake, tmp_path):
    ours, theirs = tmp_path / "ours.pte", tmp_path / "theirs.pte"
    for file in (ours, theirs):
        file.write_text(file.name)
    AndroidDevice(link).stage(theirs)
    for file in (ours, theirs):
        device.stage(file)
        device.unstage(file)
    [folder] = (fake.phone.tmp / "etprof" / "files").iterdir()
    assert [file.name for file in folder.iterdir()] == ["theirs.pte"]
    assert link.run(["cat", device.stage(ours)]).text == "ours.pte"


def test_clean_up_removes_ours_and_nothing_else(device, fake, build):
    (fake.phone.tmp / "theirs").touch()
    device.prepare()
    device.stage(build.apk)
    for _ in range(2):
        device.clean_up()
    assert [path.name for path in fake.phone.tmp.iterdir()] == ["theirs"]
    assert not fake.phone.packages()
