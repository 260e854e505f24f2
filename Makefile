PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
QT_LIBRARIES := libgl1 libegl1 libgl1-mesa-dri libglx-mesa0 libglib2.0-0 libdbus-1-3 \
	libfontconfig1 libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 \
	libxcb-image0 libxcb-render-util0 libxcb-randr0 libpulse0 libva2 libva-drm2 libva-x11-2
ON_A_SCREEN := $(if $(shell command -v apt-get),xvfb-run -a -s "-screen 0 1366x768x24")
BENCHMARKS ?= $(filter-out large_projects,$(basename $(notdir $(wildcard tests/benchmarks/*.py))))

.PHONY: demo test benchmark screenshots install-check test-environment

demo: .venv/qt.installed
	@[ -z "$$DISPLAY$$WAYLAND_DISPLAY" ] || sh .ci/install-debian-packages $(QT_LIBRARIES)
	$(BIN)/vocaltract demo

test: test-environment
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q --numprocesses 2 --dist loadfile

benchmark: test-environment
	@for name in $(BENCHMARKS); do \
		echo "== $$name"; $(ON_A_SCREEN) $(BIN)/python -m tests.benchmarks.$$name || exit; done

screenshots: test-environment
	$(ON_A_SCREEN) $(BIN)/python -m tests.gui.screenshots

install-check: test-environment
	$(ON_A_SCREEN) $(BIN)/python tests/install/check.py

test-environment: .venv/test.installed
	@sh .ci/install-debian-packages xvfb xauth r-base-core r-cran-mgcv $(QT_LIBRARIES)

$(BIN)/pip:
	@$(PYTHON) -c "import ensurepip" 2>/dev/null || sh .ci/install-debian-packages $(notdir $(PYTHON))-venv
	$(PYTHON) -m venv .venv

.venv/%.installed: pyproject.toml | $(BIN)/pip
	@echo "Installing napari-vocaltract[$*] and what it needs into .venv"
	$(BIN)/pip install --quiet --editable ".[$*]"
	@touch $@
