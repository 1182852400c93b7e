# A Donkeycar's environment: Python 3.12, donkeycar, and of iliar's dependencies only the car's.
DONKEY_VENV := $(CURDIR)/.venv-donkeycar-part
SUITE_ENVIRONMENTS += .venv-donkeycar-part/.installed

.PHONY: test-donkeycar

.venv-donkeycar-part/.installed: tests/donkeycar/suite.mk requirements/car.txt
	@command -v micromamba > /dev/null || { echo "Error: Python 3.12 is installed with micromamba; get that from https://mamba.readthedocs.io and try again." >&2; exit 1; }
	rm -rf .venv-donkeycar-part
	micromamba create --yes --quiet --prefix "$(DONKEY_VENV)" --override-channels --channel conda-forge python=3.12 pip
	.venv-donkeycar-part/bin/python -m pip install --quiet -r requirements/car.txt donkeycar==5.4.0
	@touch $@

test-donkeycar: $(INSTALLED) .venv-donkeycar-part/.installed
	DONKEYCAR_PYTHON="$(DONKEY_VENV)/bin/python" $(BIN)/python -m pytest tests/donkeycar
