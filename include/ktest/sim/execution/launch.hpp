// What the runtime hands to a grid, and what it hears back.
#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include <ktest/core/shape.hpp>
#include <ktest/sim/checkers/origins.hpp>
#include <ktest/sim/finding.hpp>
#include <ktest/sim/memory/address_space.hpp>
#include <ktest/sim/memory/images.hpp>
#include <ktest/sim/settings.hpp>

namespace ktest::detail::sim {

/// What all kernels of one device share.
struct device_state {
  address_space memory;
  image_objects images;
  settings asked{};
  int multiprocessors = 1;
  std::size_t stack_limit = 1024;    // cudaLimitStackSize
  std::size_t heap_limit = 8 << 20;  // cudaLimitMallocHeapSize
  std::uint64_t failed_heap_allocations = 0;
  std::string printed{};         // by printf, for standard output; the runtime takes it
  std::string asserted{};        // by assert, for standard error; the runtime takes it
  std::vector<finding> found{};  // that ended no kernel; the runtime takes them
  std::uint64_t clock = 0;       // in nanoseconds: one for each instruction of a warp, and what was slept
  std::uint64_t thread_instructions = 0;
  std::uint64_t grids = 0;
  std::mutex exclusion{};  // among the host's threads, when they share a grid
  origin_table origins{};
};

/// Already held against the limits of the device and the kernel.
struct launch {
  core::launch_shape shape;
  std::vector<std::byte> parameters;  // laid out as the kernel's `parameters` say
  std::size_t resident_groups = 1;    // as many as the device holds at once
};

enum class progress {
  finished,
  failed,
  waiting,  // its threads poll memory: let other work run, and advance it again
  stuck,    // it provably repeats itself for ever, unless something else changes memory
};

/// Why a kernel ended early, in the terms of CUDA's errors.
enum class fault_kind {
  trap,
  assertion,
  illegal_address,
  misaligned_address,
  invalid_address_space,
  invalid_pc,
  illegal_instruction,
  out_of_memory,  // the host's
  unsupported,
};

struct fault {
  fault_kind kind;
  std::optional<finding> found{};  // none for a trap or an assertion, which the kernel meant
};

}  // namespace ktest::detail::sim
