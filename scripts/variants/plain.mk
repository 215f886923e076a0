CPPFLAGS += -DPG_NO_SIMD
SHLIB_OPENMP_CFLAGS =
CFLAGS = -O2 -Werror -Wall -Wextra -Wpedantic
