// All that a simulated device needs of the engine: its memory, loading PTX, running a kernel, and the findings.
// engine_parts.hpp defines what is declared here.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/sim/decoding/kernel.hpp>
#include <ktest/sim/execution/launch.hpp>

namespace ktest::detail::sim {

class linked_program;
class grid_runner;

/// The kernels and variables of one PTX module, or of several after a device link.
class program {
 public:
  /// Throws `ptx::syntax_error` and `std::bad_alloc`. The memory must outlive the program, which frees its variables.
  program(std::vector<std::string> texts, address_space& memory);
  ~program();

  /// Null when there is none. Throws `ptx::syntax_error`.
  [[nodiscard]] const kernel* find_kernel(std::string_view name);
  /// A global, constant or managed variable. Null when there is none.
  [[nodiscard]] allocation* find_variable(std::string_view name) const;
  [[nodiscard]] std::vector<std::string_view> kernel_names() const;

 private:
  std::unique_ptr<linked_program> linked_;
};

/// One launch of a kernel.
class grid {
 public:
  /// The device and the kernel must outlive it.
  grid(device_state& device, const kernel& entry, launch request);
  ~grid();

  /// Runs until the kernel ends or waits. `stuck` means that this call changed no memory.
  [[nodiscard]] progress advance();
  /// After `failed`.
  [[nodiscard]] const fault& failure() const;
  /// After `stuck`.
  [[nodiscard]] finding deadlock() const;

 private:
  std::unique_ptr<grid_runner> runner_;
};

/// Where a copy or a fill of the host's begins. The allocation is null in the program's own memory.
struct host_place {
  allocation* home;
  const std::byte* bytes;
};

/// The part of the allocation that kernels can use holds no defined values, as after cudaMalloc.
void note_undefined(device_state& device, allocation& fresh);
/// The allocation is ktest's own, so no check applies to it.
void note_exempt(device_state& device, allocation& own);
/// Before the bytes are copied.
void note_copy(device_state& device, const host_place& to, const host_place& from, std::uint64_t bytes);
void note_fill(device_state& device, const host_place& to, std::uint64_t bytes);

/// The runs of bytes among these that nothing has written, or that are plain copies of such bytes. None in memory that
/// the host can write to directly, since those writes cannot be seen.
[[nodiscard]] std::vector<region> find_unwritten(device_state& device, const allocation& home, std::uint64_t address,
                                                 std::uint64_t bytes);

/// What the tools have found since the last call. None of these findings ended a kernel.
[[nodiscard]] std::vector<finding> take_findings(device_state& device);

}  // namespace ktest::detail::sim
