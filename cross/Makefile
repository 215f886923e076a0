# Compiles the core for the system TARGET, with its cross compiler, and links the kernel checks.
# `make run` runs them in an emulator. The BLAS adapter is left out, as it needs that system's R.
TARGET = aarch64-linux-gnu
OUT = ../build/$(TARGET)
CC = $(TARGET)-gcc
AR = $(TARGET)-ar
# zlib's headers are the same on every system, so the host's serve; no check links to zlib.
CPPFLAGS = -I../src -I$(OUT) -D_FILE_OFFSET_BITS=64
CFLAGS = -O2 -fopenmp -Werror -Wall -Wextra -Wpedantic -Wshadow -Wconversion
EMULATOR = qemu-$(firstword $(subst -, ,$(TARGET))) -L /usr/$(TARGET)

ifneq ($(findstring mingw,$(TARGET)),)
# The isnan() of mingw-w64 converts to float in a branch that it does not take.
CFLAGS += -Wno-float-conversion
LDFLAGS = -static
# Without the overrides, Wine offers to download Mono and Gecko.
EMULATOR = WINEPREFIX="$(abspath $(OUT))/wine" WINEDEBUG=-all WINEDLLOVERRIDES=mscoree,mshtml= wine
endif

SOURCES = $(filter-out %/linalg.c ../src/glue/%,$(wildcard ../src/*/*.c))
HEADERS = $(wildcard ../src/*/*.h) $(OUT)/zlib.h $(OUT)/zconf.h

$(OUT)/check-kernels.exe: check-kernels.c $(OUT)/core.a
	$(CC) $(CPPFLAGS) $(CFLAGS) $^ $(LDFLAGS) -lm -o $@

run: $(OUT)/check-kernels.exe
	$(EMULATOR) $<

$(OUT)/core.a: $(SOURCES:../src/%.c=$(OUT)/%.o)
	rm -f $@
	$(AR) rcs $@ $^

$(OUT)/%.o: ../src/%.c $(HEADERS)
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -c $< -o $@

$(OUT)/%.h: /usr/include/%.h
	@mkdir -p $(@D)
	cp $< $@

.PHONY: run
.SECONDARY:
