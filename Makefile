# Everything is installed into .venv; nothing needs root or a ROS install.
PYTHON ?= python3
VENV ?= .venv
ROS ?= kilted
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check
PARALLEL ?= --numprocesses=4 --dist=loadgroup
SIDE_BY_SIDE := --jobs=4 --no-print-directory
KERNEL := $(shell find vertex_ray_collision/kernel -name '*.[ch]pp')
CACHED := $(abspath $(BIN))/python -I -S $(abspath tools/cached_compiler.py $(VENV)/objects)
COMPILER := CC="$(CACHED) $(CXX)" CXX="$(CACHED) $(CXX)" VERTEX_RAY_CXXFLAGS=$(if $(CI),-Werror)
HAS_WHEELS ?= $(if $(filter Linux-x86_64,$(shell uname -s)-$(shell uname -m)),yes,no)
HAS_AVX2 := $(shell grep -m1 -sow avx2 /proc/cpuinfo)

# A sourced ROS install would mix with the wheels. DDS stays on this machine.
unexport PYTHONDONTWRITEBYTECODE
unexport PYTHONPATH LD_LIBRARY_PATH _ROS_WHEELS_BOOTSTRAP_COMPLETE RMW_IMPLEMENTATION ROS_LOCALHOST_ONLY
export AMENT_PREFIX_PATH := $(abspath $(VENV))
export ROS_AUTOMATIC_DISCOVERY_RANGE := LOCALHOST

.PHONY: demo setup test lint test-jazzy test-arm sanitize bench bench-node hostile accuracy cameras simulate soak picture clean

# The demo has a DDS domain of its own, so that its frames never reach a robot's.
demo:
	@$(MAKE) $(SIDE_BY_SIDE) --silent $(VENV)/demo.done $(VENV)/tf2.done
	@ROS_DOMAIN_ID=$${DEMO_DOMAIN:-77} $(BIN)/python -m vertex_ray_collision.demo.main $(ARGS)

setup:
	@$(MAKE) $(SIDE_BY_SIDE) --silent $(VENV)/package.done $(VENV)/tf2.done $(VENV)/dev.done

test:
	@$(MAKE) $(SIDE_BY_SIDE) --silent $(VENV)/package.done $(VENV)/moveit.done lint
	$(COMPILER) OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest $(PARALLEL) $(ARGS)

lint: $(VENV)/dev.done
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# All tests that need no peer, on the Jazzy wheels with Python 3.10 and NumPy 1.21.
PYTHON310 ?= python3.10
test-jazzy: export PYENV_VERSION := 3.10
test-jazzy:
	$(MAKE) $(SIDE_BY_SIDE) VENV=.venv-jazzy ROS=jazzy PYTHON=$(PYTHON310) .venv-jazzy/package.done .venv-jazzy/moveit.done
	.venv-jazzy/bin/python -m pip install --quiet pytest pytest-xdist example-robot-data rosbags mcap
	AMENT_PREFIX_PATH=$(abspath .venv-jazzy) .venv-jazzy/bin/python -m pytest $(PARALLEL) $(ARGS)

test-arm: $(VENV)/venv.done
	OPENBLAS_NUM_THREADS=1 $(BIN)/python tools/emulate_arm.py $(ARGS)

sanitize: setup
	$(BIN)/python tools/sanitize.py $(ARGS)

# The benchmarks print their tables. `make bench FIGURES=docs/figures.md` also writes them there.
bench: setup
	$(BIN)/python -m benchmarks.speed $(ARGS)
	$(BIN)/python -m benchmarks.scaling
	$(BIN)/python -m benchmarks.motions
	$(BIN)/python -m benchmarks.distances
	$(BIN)/python -m benchmarks.sensing
	$(BIN)/python -m benchmarks.guard_mink
	$(BIN)/python -m benchmarks.guard_steps
	$(BIN)/python -m benchmarks.replay

bench-node: setup $(VENV)/moveit.done
	$(BIN)/python -m benchmarks.node_load $(ARGS)
	$(BIN)/python -m benchmarks.node_tf
	$(BIN)/python -m benchmarks.node_obstacles
	$(BIN)/python -m benchmarks.node_camera
	$(BIN)/python -m benchmarks.moveit_load
	$(BIN)/python -m benchmarks.guard_rate

hostile: setup
	$(BIN)/python -m benchmarks.guard_hostile $(ARGS)
	$(BIN)/python -m benchmarks.guard_hostile --hand --runs 40 $(ARGS)
	$(BIN)/python -m benchmarks.guard_trajectories $(ARGS)
	$(BIN)/python -m benchmarks.guard_two_arms $(ARGS)
	$(BIN)/python -m benchmarks.guard_ball $(ARGS)

accuracy: setup
	$(BIN)/python -m benchmarks.pair_accuracy
	$(BIN)/python -m benchmarks.depth_accuracy
	$(BIN)/python -m benchmarks.solid_accuracy
	$(BIN)/python -m benchmarks.motion_accuracy
	$(BIN)/python -m benchmarks.sensor_accuracy
	$(BIN)/python -m benchmarks.spline_accuracy
	$(BIN)/python -m benchmarks.large_mesh

cameras: setup
	$(BIN)/python -m benchmarks.stereo_accuracy
	$(BIN)/python -m benchmarks.picking

simulate: setup $(VENV)/moveit.done
	$(BIN)/python -m tools.simulation $(ARGS)

soak: setup
	$(BIN)/python -m benchmarks.soak $(ARGS)

picture: setup
	$(BIN)/python -m tools.guard_picture
	$(BIN)/python -m tools.rviz_picture $(ARGS)

clean:
	rm -rf .venv .venv-jazzy .venv-arm build *.egg-info vertex_ray_collision/kernel/*.so

$(VENV)/venv.done:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 10) and "Python 3.10 or later is needed")'
	$(PYTHON) -m venv $(VENV)
	@touch $(VENV)/COLCON_IGNORE $@

$(VENV)/ros.done: $(VENV)/venv.done requirements/$(ROS).txt requirements/package.txt
ifeq ($(HAS_WHEELS),yes)
	@echo "Installing ROS 2 into $(VENV), once."
	$(PIP) --no-compile -r requirements/package.txt -r requirements/$(ROS).txt
else
	@echo "ROS 2 wheels exist for Linux on x86-64 only. The demo runs through the library here,"
	@echo "and the ROS tests are skipped."
	$(PIP) --no-compile -r requirements/package.txt
endif
	@touch $@

INSTALL := $(COMPILER) $(PIP) --no-compile --no-deps --editable .

$(VENV)/package.done: $(VENV)/venv.done setup.py package.xml $(KERNEL)
	@echo "Building the kernel."
	$(INSTALL)
	@touch $@ $(VENV)/demo.done

# The demo spends no time on optimising the bindings, or the queries that this processor never runs.
$(VENV)/demo.done: $(VENV)/venv.done setup.py package.xml $(KERNEL)
	@echo "Building the kernel."
	@rm -f $(VENV)/package.done
	VERTEX_RAY_UNOPTIMISED="bindings.cpp $(if $(HAS_AVX2),portable.cpp)" $(INSTALL)
	@touch $@

$(VENV)/tf2.done: $(VENV)/ros.done tools/build_tf2_msgs.py
ifeq ($(HAS_WHEELS),yes)
	$(BIN)/python tools/build_tf2_msgs.py
endif
	@touch $@

$(VENV)/moveit.done: $(VENV)/tf2.done tools/build_moveit_msgs.py
ifeq ($(HAS_WHEELS),yes)
	@echo "Building the optional message types for the tests, once."
	$(BIN)/python tools/build_moveit_msgs.py
endif
	@touch $@

$(VENV)/dev.done: $(VENV)/ros.done requirements/dev.txt
	$(PIP) --no-compile -r requirements/dev.txt
	@touch $@
