"""A device that the sandbox breaks is an error that names the cause, and never runs unconfined."""

import sys

import pytest

from grader.core.errors import GraderError
from grader.declarations import Limits
from grader.sandbox import sandbox as sandbox_module
from grader.sandbox import self_test
from grader.sandbox.devices import Device


@pytest.mark.skipif(sys.platform != "linux", reason="isolation requires Linux")
def test_denied_call_and_path_are_named(tmp_path_factory, monkeypatch):
    (device_file := tmp_path_factory.getbasetemp() / "device").touch()
    driver = f"def compute(device): os.getpriority(0, 0); open('{device_file}'); return 1\n"
    monkeypatch.setattr(self_test, "SELF_TEST_SOURCE", self_test.SELF_TEST_SOURCE + driver)
    monkeypatch.setattr(sandbox_module, "select_device", lambda _: Device("cuda", "a mock"))
    with sandbox_module.Sandbox() as sandbox, pytest.raises(GraderError) as raised:
        if sandbox.prepare(Limits(), "cuda").isolation_level == "none":
            pytest.skip("a device is isolated only with Landlock")
    assert f"needs the system call getpriority and {device_file.parents[-2]}/" in str(raised.value)
