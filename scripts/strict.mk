# The user Makevars of `make lint`. Going through R's build gives the compiler and clang-tidy the
# package's own flags. R's headers count as system headers, whose warnings are not ours.
CPPFLAGS += -isystem "$(R_INCLUDE_DIR)"
CFLAGS = -O2 -D_FORTIFY_SOURCE=2 -Werror -Wall -Wextra -Wpedantic -Wshadow -Wconversion \
  -Wstrict-prototypes -Wmissing-prototypes -Wvla

%.o: %.c
	clang-tidy --quiet $< -- $(ALL_CPPFLAGS) $(SHLIB_OPENMP_CFLAGS) -fno-caret-diagnostics
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -c $< -o $@
