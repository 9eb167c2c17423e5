# A thin front to Meson. Each target first installs what it lacks, and says so: see tools/setup.sh.
#
#   make            the release program, build/weft, with libpac.so and the frei0r plug-in
#   make demo       filters a generated clip, and leaves a picture in build/demo
#   make check      the everyday tests
#   make test       what CI runs: the linters, and every test, in three builds
#   make test-ffmpeg9  every test, against FFmpeg 9 (at FFMPEG9, or from conda-forge)
#   make test-hosts builds an FFmpeg with pac_plugin and runs it; frei0r in GStreamer and MLT
#   make test-fpga  every core in the simulator, the shell's bus rules, lint and synthesis
#   make test-ray   every test of the Ray extra, in a network that has only loopback
#   make windows    a zip for Windows, cross-built; docs/windows.md has its settings
#   make test-windows  the tests under Wine, for x64 and x86, and the sources under clang-cl
#   make lint       the linters alone; `make format` fixes what it can
#   make fuzz       each of FUZZ_TARGETS (default: all) for FUZZ_SECONDS (default 300)
#   make bench      the benchmarks
#   make install    under PREFIX (default /usr/local), and DESTDIR if that is set

PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
FUZZ_SECONDS ?= 300
WINDOWS_TREE ?= x64-release
# Empty runs every end-to-end test under the sanitizers, which takes too long for CI.
SANITIZE_MARKS ?= not thorough
PYTHON := .venv/bin/python
C_FILES = $(shell find $(wildcard bench examples hosts include python rtl src tests) -name '*.[ch]' -o -name '*.[ch]pp' | sort)

STRICT := -Dwerror=true -Dtests=enabled
OPTIONS_build := --buildtype=release
OPTIONS_build-check := $(STRICT) --buildtype=release -Dffmpeg=enabled
OPTIONS_build-sanitize := $(STRICT) -Ddebug=false -Doptimization=1 -Dffmpeg=enabled \
	-Db_sanitize=address,undefined -Dc_args='-g1 -fsanitize=float-cast-overflow -fno-sanitize-recover=all'
# Every optional part is off. That also suits TSan, which cannot see into codecs or drivers.
OPTIONS_build-bare := $(STRICT) -Ddebug=false -Doptimization=1 -Dffmpeg=disabled \
	-Dvulkan=disabled -Drenderdoc=disabled -Dpython=disabled -Db_sanitize=thread -Dc_args=-g1
# Clang's pointer-overflow reports NULL + 0, which the next C defines. build-sanitize has GCC's.
# Tracing comparisons would take a third of the time, to find what the dictionaries already give.
OPTIONS_build-fuzz := -Dtests=enabled -Ddebug=false -Doptimization=1 -Dvulkan=disabled -Drenderdoc=disabled \
	-Dpython=disabled -Db_sanitize=address,undefined -Db_lundef=false -Dc_args='-gline-tables-only \
	-fsanitize=fuzzer-no-link,float-cast-overflow -fno-sanitize=pointer-overflow -fno-sanitize-recover=all \
	-fno-sanitize-coverage=trace-cmp'

# A finding gets a status of its own, so that a test which expects a failure cannot pass on it.
# LeakSanitizer misreads the thread-local blocks of a library opened at run time, and now and then
# crashes on LLVM's. Without intercept_tls_get_addr it still scans them, as ordinary heap.
check-sanitize: export ASAN_OPTIONS := halt_on_error=1:exitcode=99:intercept_tls_get_addr=0
check-sanitize: export LSAN_OPTIONS := suppressions=$(CURDIR)/tests/leaks.txt:print_suppressions=0
check-sanitize: export UBSAN_OPTIONS := halt_on_error=1:exitcode=99:print_stacktrace=1

# Python is not built for the sanitizers, and leaves much of its own memory to the exit.
SANITIZED_PYTHON = ASAN_OPTIONS=$$ASAN_OPTIONS:detect_leaks=0 PYTHONMALLOC=malloc \
	LD_PRELOAD="$$($(CC) -print-file-name=libasan.so) $$($(CC) -print-file-name=libstdc++.so)"

check-bare: export TSAN_OPTIONS := halt_on_error=1:exitcode=99

# The unit tests that start threads of our own.
THREAD_TESTS := base_threads graph_scheduler graph_random graph_random_programs \
	graph_applications app_nodes app_running app_modules tasks updates batch nodes_calculators nodes_flow

# Those that reach an optional part, or what stands in for it.
OPTIONAL_TESTS := device vulkan kernel_api media_packets nodes_raw nodes_kernel nodes_gpu job \
	job_parsers app_checking app_running tasks updates

configure = test -f $(1)/build.ninja || meson setup $(1) $(OPTIONS_$(1))

# Compiled code is found by the text that LLVM is given, so the builds can share it and check no less.
WITH_CACHE := env WEFT_CACHE_DIR=$(CURDIR)/build-cache
meson_test = meson test -C $(1) --print-errorlogs --num-processes $(JOBS) --wrapper '$(WITH_CACHE)'

define unit_tests
@$(call configure,$(1))
ninja -C $(1) -j $(JOBS)
$(call meson_test,$(1)) --no-rebuild $(2)
endef

end_to_end_tests = $(WITH_CACHE) WEFT=$(CURDIR)/$(1)/weft $(PYTHON) -m pytest --numprocesses $(JOBS)

scaled_test = WEFT_TEST_SCALE=$(1) $(call meson_test,build-check) --no-rebuild --logbase $(2) $(2)

.NOTPARALLEL:
.PHONY: all demo check check-thorough check-sanitize check-bare test lint \
	test-fpga test-ffmpeg9 windows check-windows test-windows format fuzz bench install clean \
	setup-build setup-test setup-fpga setup-fuzz setup-bench setup-windows setup-wine

all: setup-build
	@$(call configure,build)
	ninja -C build -j $(JOBS) programs

demo: all
	@tools/demo.sh

test: lint check-windows check-bare check-sanitize check check-thorough

check: setup-test
	$(call unit_tests,build-check,--no-suite thorough)
	$(call end_to_end_tests,build-check) -m 'not thorough'

# What `check` leaves out, with ten thousand random graphs, and every GPU schedule on lavapipe.
check-thorough: check
	$(call end_to_end_tests,build-check) -m thorough
	$(call scaled_test,12,plan_gpu) & gpu=$$!; \
	$(call scaled_test,50,graph_random_programs); graphs=$$?; wait $$gpu && exit $$graphs

check-bare: setup-test
	@$(call configure,build-bare)
	ninja -C build-bare -j $(JOBS) weft
	$(call meson_test,build-bare) $(sort $(THREAD_TESTS) $(OPTIONAL_TESTS))

check-sanitize: setup-test
	$(call unit_tests,build-sanitize)
	$(call end_to_end_tests,build-sanitize) -m '$(SANITIZE_MARKS)' --ignore tests/python
	$(SANITIZED_PYTHON) $(call end_to_end_tests,build-sanitize) -m '$(SANITIZE_MARKS)' tests/python

test-fpga: setup-fpga all
	$(call end_to_end_tests,build) -o python_files='test_*.py check_*.py' tests/fpga

.PHONY: test-ray
test-ray: setup-test all
	ninja -C build -j $(JOBS) all
	$(WITH_CACHE) WEFT=$(CURDIR)/build/weft $(PYTHON) tools/loopback.py \
		$(PYTHON) -m pytest tests/cluster/check_*.py

test-ffmpeg9:
	JOBS=$(JOBS) tools/test_ffmpeg9.sh '$(FFMPEG9)'

# Just enough of FFmpeg for raw video and frei0r.
SMALL_FFMPEG := --disable-everything --disable-autodetect --disable-asm --disable-doc --disable-debug \
	--disable-optimizations --disable-network --disable-avdevice --disable-swresample --disable-postproc \
	--disable-ffprobe --enable-gpl --enable-frei0r --enable-filter=frei0r,scale --enable-protocol=file,pipe \
	--enable-demuxer=rawvideo --enable-decoder=rawvideo --enable-encoder=rawvideo --enable-muxer=rawvideo,avi

.PHONY: test-hosts setup-hosts
test-hosts: setup-hosts all
	tools/debian_source.sh build-hosts ffmpeg
	JOBS=$(JOBS) hosts/ffmpeg/build.sh build-hosts/source/ffmpeg $(SMALL_FFMPEG)
	$(call end_to_end_tests,build) tests/hosts/check_*.py

windows: setup-windows
	JOBS=$(JOBS) tools/windows/package.sh $(WINDOWS_TREE)

check-windows: setup-test
	JOBS=$(JOBS) tools/windows/test.sh short

test-windows: setup-wine
	JOBS=$(JOBS) tools/windows/test.sh

lint: setup-test
	$(PYTHON) tools/check_rooms.py
	@echo clang-format; clang-format --dry-run --Werror $(C_FILES)
	shellcheck -x .ci/run tools/*.sh tools/*/*.sh hosts/*/*.sh completions/*.bash
	$(PYTHON) -m ruff check
	$(PYTHON) -m ruff format --check
	$(PYTHON) -m mypy
	@$(call configure,build-check)
	ninja -C build-check build.ninja
	@$(MAKE) --no-print-directory -f tools/tidy.mk -k -j $(JOBS) BUILD=build-check \
		FILES="$(filter-out hosts/ffmpeg/%,$(filter %.c,$(C_FILES)))"

format: setup-test
	@echo clang-format; clang-format -i $(C_FILES)
	$(PYTHON) -m ruff check --fix-only
	$(PYTHON) -m ruff format

fuzz: export CC := clang
fuzz: setup-fuzz
	@$(call configure,build-fuzz)
	ninja -C build-fuzz -j $(JOBS) fuzzers
	python3 -u tools/fuzz.py build-fuzz --seconds $(FUZZ_SECONDS) $(FUZZ_TARGETS)

# Configured again, to find the libraries that setup-bench may just have installed.
bench: setup-bench all
	meson setup --reconfigure build >/dev/null
	ninja -C build -j $(JOBS) all bench_compute
	status=0; $(PYTHON) bench/run.py || status=1; \
	$(PYTHON) bench/compute/races.py || status=1; \
	$(PYTHON) bench/graph/hop.py || status=1; \
	$(PYTHON) bench/faults.py || status=1; \
	$(PYTHON) bench/preview.py || status=1; \
	$(PYTHON) bench/cluster.py || status=1; \
	$(PYTHON) bench/resume.py || status=1; \
	.venv/readers/bin/python bench/python/reading.py || status=1; \
	.venv/readers/bin/python bench/python/writing.py || status=1; \
	.venv/bin/python bench/python/modules.py || status=1; \
	for table in chains filters zeta transcode; do $(PYTHON) bench/versus.py $$table || status=1; done; \
	exit $$status

install: all
	meson configure build --prefix=$(PREFIX)
	meson install -C build
	@# Only the loader's cache leads it to /usr/local.
	-@if [ -z "$(DESTDIR)" ] && [ "$$(id -u)" = 0 ]; then PATH="$$PATH:/sbin" ldconfig; fi

clean:
	rm -rf build build-cache build-check build-sanitize build-bare build-fuzz build-ffmpeg9 build-hosts \
		build-windows-*

setup-build setup-test setup-fpga setup-fuzz setup-bench setup-hosts setup-windows setup-wine:
	@tools/setup.sh $(@:setup-%=%)
