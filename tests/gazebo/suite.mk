GAZEBO_INSTALLED := .venv-gazebo/.installed
# Mesa's software renderer draws the cameras, so no graphics driver or display is needed.
GAZEBO_PACKAGES := python=3.11 gz-sim=10.1 gz-sim-python gz-math-python gz-msgs-python \
	gz-transport-python mesa-llvmpipe

.PHONY: gazebo test-gazebo

gazebo: $(GAZEBO_INSTALLED)

$(GAZEBO_INSTALLED): tests/gazebo/suite.mk
	@command -v micromamba >/dev/null || { echo "Error: Gazebo is installed with micromamba; get it from https://mamba.readthedocs.io and run this again." >&2; exit 1; }
	rm -rf .venv-gazebo
	micromamba create --yes --quiet --prefix "$$PWD/.venv-gazebo" --override-channels --channel conda-forge $(GAZEBO_PACKAGES)
	@touch $@

test-gazebo: $(INSTALLED) $(GAZEBO_INSTALLED)
	$(BIN)/python -m pytest --numprocesses=2 --dist=loadfile tests/gazebo
