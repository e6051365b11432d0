import pytest

from etprof._devices.select import select_device
from etprof._devices.setup import Runtime, Setup


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=["java", "native"])
def runtime(request):
    return request.param


@pytest.fixture
def host(runtime):
    device = select_device("host", Setup(Runtime(runtime)))
    device.prepare()
    return device
