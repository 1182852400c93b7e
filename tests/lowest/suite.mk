# The oldest version that requirements/ allows of each direct dependency, with the newest of the rest.
LOWEST_REQUIREMENTS := $(addprefix requirements/,car.txt experts.txt workstation.txt dev.txt)
# Between them they collect, convert, train, export, drive and track, and use every dependency.
LOWEST_TESTS := tests/camera tests/recording/converters tests/recording/test_dataset.py \
	tests/analysis/test_dashboard.py tests/control/test_cockpit.py tests/learning/test_models.py \
	$(addprefix tests/workflows/test_,audit.py collect.py evaluate.py) \
	$(addprefix tests/workflows/training/test_,sweep.py track.py)
# These take long, and add little to what the rest ask of the libraries.
LOWEST_LEFT_OUT := real_recordings or resnet9ch or transformer or high_speed or optuna or bad_value
SUITE_ENVIRONMENTS += .venv-lowest/.installed

.PHONY: test-lowest

.venv-lowest/.installed: $(INSTALLED) $(LOWEST_REQUIREMENTS)
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(@D)
	$(BIN)/uv pip install --quiet --python $(@D) --resolution lowest-direct $(addprefix -r ,$(LOWEST_REQUIREMENTS))
	$(BIN)/uv pip install --quiet --python $(@D) --no-deps --editable .
	@touch $@

# Numba renews its cache's index before its data, so a second process could load another version's code.
test-lowest: export NUMBA_CACHE_DIR := $(CURDIR)/.venv-lowest/numba-cache
test-lowest: .venv-lowest/.installed
	OMP_NUM_THREADS=1 .venv-lowest/bin/python -m pytest --numprocesses=2 --dist=loadfile $(LOWEST_TESTS) \
		-k "not ($(LOWEST_LEFT_OUT))"
