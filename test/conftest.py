import gc
import os
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]

# `tools` and `benchmarks` come from the checkout. The package comes from there only if its kernel
# was built in place, which under colcon it is not.
if not list(ROOT.glob("vertex_ray_collision/kernel/_native*.so")):
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != ROOT]
sys.path += [str(ROOT), str(ROOT / "test")]
pytest.register_assert_rewrite("support")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """Tests over DDS mostly wait, but must not be late. So two workers share them."""
    if config.getoption("loadgroup", False):
        over_dds = (it for it in items if "rig" in it.fixturenames or it.path.parent.name == "node")
        for index, item in enumerate(over_dds):
            if not item.get_closest_marker("xdist_group"):
                item.add_marker(pytest.mark.xdist_group(f"dds{index % 2}"))


def pytest_collection_finish():
    """Searching all that is loaded by now for garbage would stall a rig's robot."""
    gc.freeze()


def pytest_runtest_setup(item):
    """All other tests get the processor time that those leave."""
    if item.config.getoption("loadgroup", False) and not item.get_closest_marker("xdist_group"):
        os.nice(max(10 - os.nice(0), 0))


@pytest.fixture(scope="session", autouse=True)
def outside_the_checkout(tmp_path_factory):
    """Fixtures that several tests share are set up before `in_scratch_folder`."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("shared"))
        yield


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    """Child processes then import the installed package, and stray files land nowhere."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=["avx2", "portable"])
def instruction_set(request):
    from vertex_ray_collision.kernel import _native

    if request.param not in _native.instruction_sets():
        pytest.skip(f"this processor does not run {request.param}")
    _native.use_instruction_set(request.param)
    yield request.param
    _native.use_instruction_set(_native.instruction_sets()[0])


@pytest.fixture
def rig():
    pytest.importorskip("rclpy", reason="ROS 2 is not installed")
    from tools.rig import Rig

    # A shared machine may stand still for longer than the node's own default allows.
    with Rig(tf_timeout=2.0) as started:
        yield started


@pytest.fixture
def robots():
    from benchmarks import robots

    if not robots.FOLDER.is_dir():
        pytest.skip("example-robot-data is not installed")
    return robots
