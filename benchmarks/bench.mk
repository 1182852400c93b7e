# `make bench BENCH="mpc collect"` runs some stages; BENCH=--help lists them.
BENCH ?=
# donkeycar runs on Python 3.12 only.
PYTHON312 ?= python3.12
PEERS := benchmarks/speed/peers

.PHONY: bench

bench: $(INSTALLED) .venv-do-mpc/.installed .venv-donkeycar/.installed
	$(BIN)/python -m benchmarks.speed $(BENCH)

.venv-do-mpc/.installed: $(PEERS)/do-mpc.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --disable-pip-version-check --requirement $<
	@touch $@

# Without Python 3.12, the stages that need donkeycar say so and are skipped.
.venv-donkeycar/.installed: $(PEERS)/donkeycar.txt
	if $(PYTHON312) -c '' 2> /dev/null; then \
		$(PYTHON312) -m venv $(@D) && \
		$(@D)/bin/python -m pip install --quiet --disable-pip-version-check --requirement $< && \
		touch $@; \
	fi
