# shellcheck shell=bash
# Finds the tools that the scripts beside it need, and installs those that are missing: Debian's package where there
# is one and we may install it, else conda-forge's into .toolchain/. Source it from the repository's root.

toolchain=$PWD/.toolchain

die() {
  echo "$0: $*" >&2
  exit 1
}

# optional CONSEQUENCE COMMAND... runs one of the need_* functions below. If that fails it says what will be left out,
# and returns 1; or where $strict is set, ends the script.
optional() {
  local consequence=$1
  shift
  ("$@") && return
  [[ -z ${strict-} ]] || die "$1 failed, so $consequence. With --strict nothing may be."
  echo "$1 failed, so $consequence"
  return 1
}

has_program() {
  local name
  for name; do command -v "$name" >/dev/null && return; done
  return 1
}

has_header() { "${CXX:-c++}" -E -x c++ -include "$1" /dev/null >/dev/null 2>&1; }

has_library() { "${CXX:-c++}" -shared -o /dev/null "-l:$1" 2>/dev/null; }

# has_version LEAST FOUND
has_version() { [[ -n $2 && $(printf '%s\n' "$1" "$2" | sort -V | head -n 1) == "$1" ]]; }

has_mpfr() { has_header mpfr.h; }

has_meson() { has_version 1.0.1 "$(meson --version 2>/dev/null)"; }

has_nvcc() { has_version 12.0 "$(nvcc --version 2>/dev/null | sed -n 's/.*release \([0-9.]*\).*/\1/p')"; }

from_debian() {
  local as_root=()
  has_program apt-get || return
  if ((EUID != 0)); then
    has_program sudo || return
    as_root=(sudo)
  fi
  [[ -n ${apt_is_updated-} ]] || "${as_root[@]}" apt-get update -qq || return
  apt_is_updated=yes
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

# from_conda NAME PACKAGE... makes .toolchain/NAME, unless an earlier call has finished making it.
from_conda() {
  local prefix=$toolchain/$1 conda
  shift
  [[ $(cat "$prefix/.packages" 2>/dev/null) == "$*" ]] && return
  conda=$(command -v micromamba mamba conda | head -n 1)
  [[ -n $conda ]] || return
  echo "installing $* from conda-forge into $prefix"
  rm -rf "$prefix"
  "$conda" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >/dev/null || return
  echo "$*" >"$prefix/.packages"
}

use_prefix() {
  export PATH=$1/bin:$PATH
  [[ ! -d $1/include/doctest ]] || export CPLUS_INCLUDE_PATH=$1/include${CPLUS_INCLUDE_PATH:+:$CPLUS_INCLUDE_PATH}
}

# need NAME "DEBIAN PACKAGES" "CONDA PACKAGES" TEST...
need() {
  local name=$1 debian conda
  read -ra debian <<<"$2"
  read -ra conda <<<"$3"
  shift 3
  "$@" && return
  if [[ ! -e $toolchain/$name/.packages ]]; then
    echo "$name is missing"
    if ((${#debian[@]})); then
      echo "installing Debian's ${debian[*]}"
      from_debian "${debian[@]}" && "$@" && return
    fi
  fi
  ((${#conda[@]})) && from_conda "$name" "${conda[@]}" && use_prefix "$toolchain/$name" && "$@" && return

  local remedies=()
  ((${#debian[@]} == 0)) || remedies+=("install Debian's ${debian[*]};")
  ((${#conda[@]} == 0)) || remedies+=("put micromamba, mamba or conda on PATH, to fetch ${conda[*]};")
  die "could not install $name. Do one of these: ${remedies[*]} put your own $name on PATH."
}

# nvcc, without the host compiler that conda-forge's cuda-nvcc would bring.
cuda_packages() { echo "cuda-nvcc-impl cuda-cccl cuda-version=$1"; }

need_build_tools() {
  has_program nvcc || PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin
  need g++ g++ "gxx=12" has_program "${CXX:-c++}"
  need nvcc "" "$(cuda_packages 13.0) cuda-driver-dev cuda-nvrtc-dev" has_nvcc
  need meson meson meson has_meson
  need ninja ninja-build ninja has_program ninja
  need doctest doctest-dev doctest has_header doctest/doctest.h
  need libzstd libzstd1 "" has_library libzstd.so.1
}

# The reference for the simulator's floating-point instructions.
need_mpfr() { need MPFR libmpfr-dev "" has_mpfr; }

# conda-forge has no hipcc.
need_hip() {
  need hipcc "hipcc libamdhip64-dev rocm-device-libs" "" has_hip_compiler
  need rocPRIM librocprim-dev "" has_rocprim
  need lld-19 "clang-19 lld-19 clang-tools-19" "" has_clang_19
  need llvm-objdump llvm-19 "" has_program llvm-objdump-19
}

# Where meson.build looks.
has_hip_compiler() { has_program {"${ROCM_PATH:-/opt/rocm}"/{bin,llvm/bin}/,,/opt/rocm/bin/}{hipcc,amdclang++}; }

has_clang_19() { has_program clang++-19 && has_program ld.lld-19 && has_program clang-offload-bundler-19; }

# Debian's know neither gfx942 nor gfx1100.
need_rocm_device_libs() { from_conda rocm-device-libs --no-deps rocm-device-libs=6.4; }

has_rocprim() { has_header rocprim/rocprim_version.hpp || [[ -d ${ROCM_PATH:-/opt/rocm}/include/rocprim ]]; }

# Only headers.
need_cutlass() {
  from_conda cutlass --no-deps "cutlass=4.3" || return
  export CPLUS_INCLUDE_PATH=$toolchain/cutlass/include${CPLUS_INCLUDE_PATH:+:$CPLUS_INCLUDE_PATH}
}

# Before version 22 it also checks the system's headers, which takes four times as long.
# CUDA 12.9 is the newest that it supports.
need_clang_tidy() {
  # shellcheck disable=SC2046 # a list of packages
  from_conda clang-tidy clang-tools=22.1 clang-22 $(cuda_packages 12.9) cuda-nvrtc-dev cuda-driver-dev libcurand-dev
}

need_googletest() { need GoogleTest libgtest-dev "" has_header gtest/gtest.h; }

has_cmake() { has_version 3.25 "$(cmake --version 2>/dev/null | sed -n 's/^cmake version //p')"; }

# What users' projects are built with.
need_package_tools() {
  need git git git has_program git
  need cmake cmake cmake has_cmake
  need pkg-config pkgconf pkg-config has_program pkg-config
  need_googletest
}

has_libfuzzer() { [[ -f $(clang-19 "-print-file-name=libclang_rt.fuzzer-$(uname -m).a") ]]; }

# The seeds are made with clang's bundler and llvm-objdump.
need_fuzzer() {
  need lld-19 "clang-19 lld-19 clang-tools-19" "" has_clang_19
  need llvm-objdump llvm-19 "" has_program llvm-objdump-19
  need libFuzzer libclang-rt-19-dev "" has_libfuzzer
}

need_test_tools() {
  need_build_tools
  need clang-19 clang-19 "clang-19" has_program clang-19
  need_mpfr
  need_package_tools
  need python3 python3 python has_program python3
  need liblz4 liblz4-1 "" has_library liblz4.so.1
  need FileCheck llvm-19-tools "llvm-tools=19" find_filecheck
  need cuobjdump "" cuda-cuobjdump has_program cuobjdump
  need nvdisasm "" cuda-nvdisasm has_program nvdisasm
  need numpy python3-numpy "python numpy" has_numpy
  need lcov lcov lcov has_program lcov
}

# Debian's belongs to Debian's Python, which need not be the one on PATH.
has_numpy() { python3 -c 'import numpy' 2>/dev/null || /usr/bin/python3 -c 'import numpy' 2>/dev/null; }

# conda-forge keeps it beside bin/.
find_filecheck() {
  [[ ! -d $toolchain/FileCheck/libexec/llvm ]] || PATH=$PATH:$toolchain/FileCheck/libexec/llvm
  has_program FileCheck-19 FileCheck
}

# The other end of the supported range, whichever end this machine has: the current Meson and doctest, and CUDA 12.
need_other_toolchain() {
  # shellcheck disable=SC2046 # a list of packages
  from_conda other meson doctest $(cuda_packages 12.4) libcurand-dev || return
  # clang wants a toolkit's usual layout, which conda-forge spreads over two folders.
  mkdir -p "$toolchain/other-for-clang"
  ln -sfnr "$toolchain"/other/{bin,nvvm,targets} "$toolchain"/other/targets/*/{include,lib} "$toolchain/other-for-clang"
}

# nvcc's -arch for the first GPU, or nothing.
gpu_arch() {
  nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null |
    sed -n '1s/^\([0-9]*\)\.\([0-9]\)$/sm_\1\2/p' || true
}

# configure FOLDER OPTION...
configure() {
  local folder=$1
  shift
  if [[ -e $folder/build.ninja ]]; then
    meson setup --reconfigure "$folder" "$@" >/dev/null
  else
    meson setup "$folder" "$@" >/dev/null
  fi || die "Meson could not set up $folder: see $folder/meson-logs/meson-log.txt"
}
