// The runtime calls that the runner needs. A test file passes it this table, so the runner needs no vendor's header.
#pragma once

#include <cstddef>

#include <ktest/core/limits.hpp>
#include <ktest/core/shape.hpp>

namespace ktest::detail::core {

enum class error_kind {
  none,
  no_driver,
  no_device,
  no_code,  // the module holds nothing that this device can run
  refused,  // a launch's configuration is beyond the limits
  trapped,  // a kernel trapped or failed an assert()
  out_of_memory,
  capturing,  // the call is not allowed while a stream is being captured into a graph
  other,
};

struct simulator;

struct status {
  error_kind kind = error_kind::none;
  const char* name = "";
  const char* description = "";

  [[nodiscard]] constexpr bool ok() const { return kind == error_kind::none; }
};

/// An error that one of these functions returns is no longer pending in the runtime.
struct backend {
  vendor made_by;
  status (*explain)(int error_code);
  /// Finds the error in what the runtime printed before it called abort(). Null if the runtime never aborts.
  status (*explain_abort)(const char* output);
  status (*count_devices)(int& count);
  status (*describe_device)(int ordinal, device_limits& limits);
  status (*select_device)(int ordinal);

  status (*describe_kernel)(const void* kernel, kernel_limits& limits);
  status (*allow_shared_bytes)(const void* kernel, std::size_t dynamic_bytes);
  status (*resident_groups)(const void* kernel, int threads, std::size_t dynamic_bytes, int& per_multiprocessor);
  status (*launch)(const void* kernel, const launch_shape& shape, void** arguments);
  status (*take_pending_error)();
  status (*wait)();

  status (*allocate)(void*& memory, std::size_t bytes);
  status (*release)(void* memory);
  status (*free_memory)(std::size_t& bytes);
  status (*map_host_memory)(void* on_host, std::size_t bytes, void*& on_device);
  status (*unmap_host_memory)(void* on_host);
  status (*copy)(void* to, const void* from, std::size_t bytes);  // in any direction; done when it returns
  status (*write_symbol)(const void* symbol, const void* from, std::size_t bytes);
  /// Whether the device was reset since `memory` was allocated, and its address written to the symbol.
  bool (*was_reset)(const void* symbol, void* memory, std::size_t bytes);

  const simulator* (*find_simulator)();  // null where the runtime is the vendor's own

  /// Tells copies of the runtime apart: one that is linked statically serves only its own program or library.
  const void* runtime = nullptr;
};

}  // namespace ktest::detail::core
