// What a device hands to a kernel launch, and what it gets back.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include <ktest/core/shape.hpp>
#include <ktest/sim/memory/address_space.hpp>
#include <ktest/sim/memory/images.hpp>
#include <ktest/sim/model/finding.hpp>
#include <ktest/sim/model/settings.hpp>

namespace ktest::detail::sim::model {

struct block_state;
struct device_observers;
enum class wait_state : std::uint8_t;

/// How the threads of an AMD GPU run: in waves that have one program counter each. See model/wave.hpp.
struct lockstep_waves {
  unsigned warps = 0;  // in a wave; 0 on a GPU whose threads are scheduled independently
  bool (*run_pass)(block_state& block, wait_state& most) = nullptr;
};

/// What all kernels of one device share.
struct device_state {
  memory::address_space memory;
  memory::image_objects images;
  settings asked{};
  int multiprocessors = 1;
  unsigned architecture = 90;
  std::size_t stack_limit = 1024;    // cudaLimitStackSize
  std::size_t heap_limit = 8 << 20;  // cudaLimitMallocHeapSize
  std::string printed{};             // by printf; the device writes it to standard output
  std::string asserted{};            // by assert; the device writes it to standard error
  std::uint64_t clock = 0;           // in nanoseconds: one for each instruction of a warp, plus any sleep
  std::uint64_t grids = 0;           // launched so far
  std::unordered_map<std::uint64_t, std::uint64_t> launch_counts{};  // by the kernel's serial, for random schedules
  std::uint64_t failed_heap_allocations = 0;
  std::mutex exclusion{};  // see `lock_if_parallel`
  std::shared_ptr<device_observers> observers{};
  lockstep_waves waves{};
};

/// The device has already checked it against its own limits and the kernel's.
struct launch {
  core::launch_shape shape;
  std::vector<std::byte> parameters;  // laid out as the kernel's `parameters` say
  std::size_t resident_groups = 1;    // how many blocks the device can hold at once
};

enum class progress {
  finished,
  failed,
  waiting,  // its threads are polling memory: let other work run, then advance it again
  stuck,    // it provably loops for ever, unless something else changes memory
};

/// Why a kernel ended early. Each has an error code in CUDA.
enum class fault_kind {
  trap,
  assertion,
  illegal_address,
  misaligned_address,
  invalid_address_space,
  invalid_pc,
  illegal_instruction,
  out_of_memory,  // on the host
  unsupported,
};

struct fault {
  fault_kind kind;
  std::optional<finding> found{};  // none for a trap or an assertion, which the kernel raised on purpose
};

}  // namespace ktest::detail::sim::model
