# libFuzzer harnesses for the parsers, under ASan and UBSan. Needs clang.
#   make              builds every fuzz_NAME.c
#   make run-NAME     fuzzes one for SECONDS, starting from the files in seeds/NAME, if any
#   make run          fuzzes each in turn
# A failing input is saved in $(OUT); replay it with `$(OUT)/fuzz_NAME FILE`.
CC = clang
OUT = ../build/fuzz
SECONDS = 30
CPPFLAGS = -I../src -DPG_VCF_SLICE_BYTES=64 -DPG_SNP_SLICE_BYTES=64 -DPG_STORE_BYTES=2048
CFLAGS = -g -O1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all
LDLIBS = -lz -lm

NAMES = $(patsubst fuzz_%.c,%,$(wildcard fuzz_*.c))
SOURCES = ../src/base/job.c ../src/base/simd.c $(wildcard ../src/io/*.c ../src/ancestry/*.c)
HEADERS = $(wildcard *.h ../src/*/*.h)

all: $(NAMES:%=$(OUT)/fuzz_%)

run: $(NAMES:%=run-%)

run-%: $(OUT)/fuzz_%
	mkdir -p $(OUT)/corpus/$*
	$< -max_total_time=$(SECONDS) -max_len=4096 -timeout=10 -artifact_prefix=$(OUT)/ \
	  $(OUT)/corpus/$* $(wildcard seeds/$*)

$(OUT)/fuzz_%: fuzz_%.c $(OUT)/core.a $(HEADERS)
	$(CC) $(CPPFLAGS) $(CFLAGS) -fsanitize=fuzzer $< $(OUT)/core.a $(LDLIBS) -o $@

$(OUT)/core.a: $(SOURCES:../src/%.c=$(OUT)/%.o)
	$(AR) rcs $@ $^

$(OUT)/%.o: ../src/%.c $(HEADERS)
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -c $< -o $@

clean:
	rm -rf $(OUT)

.PHONY: all run clean
.SECONDARY:
