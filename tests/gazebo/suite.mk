GAZEBO_INSTALLED := .venv-gazebo/.installed
# Mesa draws the cameras in software, so no graphics driver is needed. Xvfb is for the tests.
# Mesa 26.2.3 now and then crashes as Gazebo starts, in util_shader_variant_list_destroy, which 26.1 lacks.
GAZEBO_PACKAGES := python=3.11 gz-sim=10.1 gz-sim-python gz-math-python gz-msgs-python \
	gz-transport-python "mesa-llvmpipe<26.2" xorg-xvfb-server
SUITE_ENVIRONMENTS += $(GAZEBO_INSTALLED)

.PHONY: gazebo test-gazebo

gazebo: $(GAZEBO_INSTALLED)

$(GAZEBO_INSTALLED): tests/gazebo/suite.mk
	@command -v micromamba > /dev/null || { echo "Error: Gazebo is installed with micromamba; get that from https://mamba.readthedocs.io and try again." >&2; exit 1; }
	rm -rf .venv-gazebo
	micromamba create --yes --quiet --prefix "$(CURDIR)/.venv-gazebo" --override-channels --channel conda-forge $(GAZEBO_PACKAGES)
	@touch $@

test-gazebo: export ILIAR_GAZEBO := $(CURDIR)/.venv-gazebo
test-gazebo: $(INSTALLED) $(GAZEBO_INSTALLED) .venv-ros/.installed
	$(BIN)/python -m pytest --numprocesses=2 --dist=loadfile --ignore=tests/gazebo/ros tests/gazebo
	$(ROS_ENV) python -m pytest -o pythonpath=". tests/ros" tests/gazebo/ros
