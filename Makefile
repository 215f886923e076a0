# Each target first installs what it needs. All that it writes goes under build/, apart from
# object files in src/ and the pages that `make docs` updates.

export R_LIBS := $(CURDIR)/build/lib$(if $(R_LIBS),:$(R_LIBS))
JOBS ?= 2

C_FILES = $(shell find . -name '*.[ch]' -not -path './build/*')
TARBALL = popgeom_$(shell sed -n 's/^Version: //p' DESCRIPTION).tar.gz
COPY = build/copy/popgeom
COMPILING = MAKEFLAGS="-s -k -j$(JOBS)"
NEED = $(COMPILING) Rscript scripts/install-missing.R

.PHONY: help demo test lint lint-format lint-r lint-docs lint-c check bench accuracy docs clean
.PHONY: test-plain test-sanitized test-memory test-arm build-windows test-windows coverage manual site
.PHONY: package copy documented-copy
.NOTPARALLEL:

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /make \1\t/p' Makefile

demo: package ## Run both analyses on the simulated example, and write their plots to build/
	Rscript scripts/demo.R build

test: package ## Run the tests (FILTER=regex picks files)
	@$(NEED) test
	NOT_CRAN=true Rscript scripts/test.R "$$FILTER"

test-plain: variant-plain ## Test without OpenMP, SIMD, libdeflate, a fast BLAS or optional packages
	NOT_CRAN=true scripts/variant.sh plain Rscript scripts/test.R "$$FILTER"

test-sanitized: variant-sanitized ## Test a build by clang, under ASan and UBSan
	NOT_CRAN=true scripts/variant.sh sanitized Rscript scripts/test.R "$$FILTER"

test-memory: package ## Call every C routine under gctorture, and under valgrind
	@$(NEED) memory
	Rscript scripts/every-routine.R torture
	OMP_WAIT_POLICY=passive R -d "valgrind -q --error-exitcode=1" --no-echo -f scripts/every-routine.R

test-arm: ## Compile the core for aarch64, and check its kernels under qemu
	@$(NEED) build arm
	$(COMPILING) make -C cross TARGET=aarch64-linux-gnu run

build-windows: ## Compile the core with mingw-w64
	@$(NEED) build windows
	$(COMPILING) make -C cross TARGET=x86_64-w64-mingw32

test-windows: build-windows ## Check that build's kernels under Wine
	@$(NEED) wine
	$(COMPILING) make -C cross TARGET=x86_64-w64-mingw32 run

coverage: copy ## Report the line coverage of R and C; under 90% fails
	@$(NEED) build test coverage
	NOT_CRAN=true $(COMPILING) Rscript scripts/coverage.R $(COPY) $$FILTER

lint: lint-format lint-r lint-docs lint-c ## Check style and C warnings, and that man/ is current

lint-format:
	@$(NEED) lint
	@clang-format --dry-run --Werror $(C_FILES)

lint-r:
	@$(NEED) build lint
	Rscript -e 'lints <- lintr::lint_dir(exclusions = list("build", "renv"))' \
	  -e 'print(lints); quit(status = length(lints) > 0)'
	Rscript scripts/lint-parts.R

lint-docs: documented-copy
	@diff -r man $(COPY)/man && diff NAMESPACE $(COPY)/NAMESPACE || \
	  { echo 'man/ or NAMESPACE is out of date: run `make docs`.'; exit 1; }

lint-c: copy
	@$(NEED) build lint
	R_MAKEVARS_USER="$(CURDIR)/scripts/strict.mk" $(COMPILING) \
	  R CMD INSTALL --preclean --libs-only --no-test-load -l build/copy/lib $(COPY)
	@# All headers in one file, so that no name has two meanings.
	printf '#include "%s"\n' $(wildcard src/*/*.h) | \
	  $(CC) -fsyntax-only -Werror -Wredundant-decls -I. -Isrc -isystem "$$(Rscript -e 'cat(R.home("include"))')" -x c -

check: copy ## Run R CMD check --as-cran; a note fails it too
	@$(NEED) build test check
	cd build && $(COMPILING) R CMD build ../$(COPY)
	R_CHECK_ENVIRON=scripts/check.Renviron $(COMPILING) \
	  R CMD check --as-cran --no-manual $(ARGS) -o build build/$(TARBALL)
	grep -x 'Status: OK' build/popgeom.Rcheck/00check.log

bench: package ## Time popgeom beside its peers, and every export alone (ARGS=--help lists options)
	@$(NEED) bench
	Rscript bench/run.R $(ARGS)

accuracy: package ## Measure accuracy and coverage on simulations
	@$(NEED) bench
	Rscript bench/accuracy.R $(ARGS)

docs: documented-copy ## Write man/ and NAMESPACE from the comments in R/
	rm -f man/*.Rd
	cp -R $(COPY)/man $(COPY)/NAMESPACE .

manual: copy ## Write the help pages to build/popgeom.pdf
	@$(NEED) manual
	R_RD4PDF=times,hyper R CMD Rd2pdf --no-preview --force -o build/popgeom.pdf $(COPY)

# The README links to the vignettes' sources, which the site does not have.
site: copy package ## Write the web site to build/site
	@$(NEED) site
	sed 's|(vignettes/\([a-z-]*\)\.Rmd)|(articles/\1.html)|g' README.md > $(COPY)/index.md
	Rscript -e 'pkgdown::build_site("$(COPY)", install = FALSE, new_process = FALSE)'
	rm -rf build/site && mv $(COPY)/docs build/site

clean: ## Remove build/ and the object files
	./cleanup
	rm -rf build

package: build/headers.stamp ## Install the package into build/lib
	@$(NEED) build
	$(COMPILING) R CMD INSTALL -l build/lib .

variant-%: copy
	@$(NEED) build test $*
	$(COMPILING) scripts/variant.sh $* R CMD INSTALL --no-test-load -l build/$* $(COPY)

# The sources without build/, which R CMD build would copy whole before ignoring it.
copy:
	@rm -rf build/copy && mkdir -p $(COPY) build/copy/lib
	@cp -R $(filter-out build,$(wildcard *)) .Rbuildignore .clang-tidy $(COPY)
	@cd $(COPY) && ./cleanup

# In the copy, since roxygen2 leaves unoptimised objects in src/.
documented-copy: copy
	@$(NEED) build docs
	$(COMPILING) Rscript -e 'roxygen2::roxygenise("$(COPY)")'

# R rebuilds an object only when its own .c file changes.
build/headers.stamp: $(wildcard src/*.h src/*/*.h src/Makevars* configure)
	./cleanup
	mkdir -p build
	touch $@
