#!/usr/bin/env bash
# scripts/variant.sh NAME COMMAND...
#
# Runs a command in the surroundings of one variant of the build, whose flags are in
# variants/NAME.mk and whose library is build/NAME. The paths are those of Debian.
set -euo pipefail
name=$1
shift
library=$PWD/build/$name
mkdir -p "$library"
export R_MAKEVARS_USER=$PWD/scripts/variants/$name.mk R_LIBS=$library:${R_LIBS:-}

case $name in
plain)
  export POPGEOM_LIBDEFLATE=no POPGEOM_OPENMP=no
  system=/usr/lib/$(gcc -print-multiarch)
  export R_LD_LIBRARY_PATH=$system/blas:$system/lapack:$(R RHOME)/lib
  # R sees links to the packages that popgeom and testthat need, and no others.
  Rscript scripts/link-required.R "$library"
  export R_ENVIRON=/dev/null R_LIBS=$library R_LIBS_SITE=$library R_LIBS_USER=$library
  ;;
sanitized)
  # R itself is not instrumented, and frees little before it exits.
  export ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 UBSAN_OPTIONS=print_stacktrace=1
  if [ "$1" = Rscript ]; then
    export LD_PRELOAD=$(clang -print-file-name="libclang_rt.asan-$(uname -m).so")
  fi
  ;;
esac
exec "$@"
