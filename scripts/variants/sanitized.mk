CC = clang -fsanitize=address,undefined -fno-sanitize-recover=all -shared-libsan
CFLAGS = -g -O1 -fno-omit-frame-pointer -Werror -Wall -Wextra -Wpedantic -Wno-pass-failed
CPPFLAGS += -DPG_ASAN
