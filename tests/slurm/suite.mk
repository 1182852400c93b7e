# Debian's SLURM is unpacked, not installed, so the machine gains no daemon, user or key.
SLURM_ROOT := $(CURDIR)/.venv-slurm
SLURM_PACKAGES := slurmctld slurmd slurm-client slurm-wlm-basic-plugins munge libmunge2 iproute2
SLURM_APT := apt-get --quiet=2 -o Debug::NoLocking=true -o APT::Sandbox::User=$$(id -un) \
	-o Dir::State::Lists="$(SLURM_ROOT)/apt/lists" -o Dir::Cache="$(SLURM_ROOT)/apt"
SUITE_ENVIRONMENTS += .venv-slurm/.installed

.PHONY: test-slurm

.venv-slurm/.installed: tests/slurm/suite.mk
	rm -rf .venv-slurm
	mkdir -p .venv-slurm/apt/lists/partial .venv-slurm/apt/archives/partial
	$(SLURM_APT) update
	$(SLURM_APT) install --download-only --reinstall --no-install-recommends $(SLURM_PACKAGES)
	for package in .venv-slurm/apt/archives/*.deb; do dpkg-deb --extract "$$package" .venv-slurm || exit; done
	rm -rf .venv-slurm/apt
	@touch $@

test-slurm: $(INSTALLED) .venv-slurm/.installed
	tests/slurm/cluster.sh $(BIN)/python -m pytest --numprocesses=2 tests/slurm
