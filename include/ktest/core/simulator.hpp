// The table of functions through which a ktest program controls the simulator.
//
// The simulator may be a shared library of another release, so this is plain data, and it only ever grows at its end.
#pragma once

#include <cstddef>
#include <cstdint>

#include <ktest/core/simulator_finding.hpp>
#include <ktest/core/simulator_options.hpp>

namespace ktest::detail::core {

/// The schedules that the user asked for have the seeds from `first_seed` to `first_seed + count - 1`.
struct simulator_schedules {
  std::uint64_t first_seed;
  std::uint64_t count;
};

struct simulator_suppression {
  const char* text;      // its line of the file, without any comment
  std::uint64_t hidden;  // in this process so far; a finding counts once for each launch that has it
};

struct simulator {
  static constexpr unsigned current_version = 4;

  /// The UUID under which the simulator's cudaGetExportTable returns this table.
  static constexpr char id[16] = {'k', 't', 'e', 's', 't', '-', 's', 'i', 'm', 'u', 'l', 'a', 't', 'o', 'r', '\0'};

  unsigned version;

  /// Overrides the variable of one of `simulator_settings`: `set("device", "t4")`. Returns null, or an error message.
  const char* (*set)(const char* name, const char* value);

  /// Sends findings to `receive`, on the thread that is calling the runtime. With null they go to standard error and
  /// change the exit status, as they do at first. `receive` may call the runtime, and must not throw.
  void (*report_to)(void (*receive)(const simulator_finding& finding, void* context), void* context);

  /// Lets kernels access only these bytes of the allocation that holds them, marks them as unwritten, and gives them
  /// this name in findings. cudaMemcpy and cudaMemset still reach the whole allocation.
  void (*confine)(const void* first, std::size_t bytes, const char* name);

  /// Turns off the checks for races and uninitialised values in the allocation that holds this byte.
  void (*exempt)(const void* inside);

  // Since version 3.

  /// The caller will repeat its tests under these schedules, and report disabled checks and suppressions. So the
  /// simulator does neither when the program exits. Call it after `set`.
  simulator_schedules (*take_over)();

  /// The schedule of the launches that follow.
  void (*select_seed)(std::uint64_t seed);

  /// Calls `receive` for each maximal run of bytes that nothing has written, or that are a copy of such bytes, in
  /// ascending order and with offsets from `first`. Does not wait for the device. Returns false if that is not known:
  /// when the check `uninit` is off, or the range does not lie in one allocation of device memory.
  /// `receive` must call neither the runtime nor this table.
  bool (*find_unwritten)(const void* first, std::size_t bytes,
                         void (*receive)(std::size_t offset, std::size_t bytes, void* context), void* context);

  /// The name of a default check that is off, such as "race". Null from the number of such checks on.
  const char* (*disabled_check)(std::size_t index);

  /// In the file's order. `text` is null from the number of suppressions on, and lasts until they are `set` again.
  simulator_suppression (*suppression)(std::size_t index);

  /// How many allocations have failed for lack of memory in this process, on the host and by malloc in kernels.
  std::uint64_t (*failed_allocations)();

  /// The mangled name of the kernel whose trap, assertion or fault made the device unusable, or null.
  const char* (*faulted_kernel)();

  /// Under the check `leak`, reports what has been created since the last `begin_leak_check` and not released.
  void (*begin_leak_check)();
  void (*report_leaks)();

  /// Changes the name in findings of the allocation that holds this byte.
  void (*rename)(const void* inside, const char* name);

  /// Tells findings the size of the elements in the allocation that holds this byte.
  void (*set_element_bytes)(const void* inside, std::size_t bytes);

  /// A random schedule varies with the number of a kernel's launch. This counts them from `first` again, as
  /// `select_seed` does from 0.
  void (*number_launches_from)(std::uint64_t first);

  /// Says where the threads of each unfinished kernel stand. Any thread may call it, even while a kernel runs.
  void (*describe_running)(void (*receive)(const char* heading, const char* detail, void* context), void* context);

  /// The confined bytes of the allocation that holds this byte are rows at this pitch. Kernels cannot reach the rest.
  void (*set_rows)(const void* inside, std::size_t row_bytes, std::size_t pitch);

  /// Repeats a pattern over these bytes of a new allocation, at the cost of only the pages that are touched later. All
  /// of the allocation then counts as written. Returns false if it cannot do that.
  bool (*fill)(void* first, std::size_t bytes, const void* pattern, std::size_t pattern_bytes);

  /// For the launches that follow.
  void (*set_options)(const simulator_options& wanted);

  /// A line for each launch since the last call that left groups out. The text lasts until the next call.
  const char* (*take_partial_launches)();

  /// Under `counts_accesses`: the bank conflicts and the coalescing of each source line since the last call. The text
  /// lasts until the next call.
  const char* (*take_access_counts)();

  /// With the setting `coverage`, the first replaces its file by one in which no line has run, and the second adds what
  /// has run since. Each returns null, or an error message.
  const char* (*begin_coverage)();
  const char* (*write_coverage)();

  // Since version 4. Bytes are left out if groups that did not run under `edge_groups` may have been meant to write
  // them.

  /// Whether the bytes that `find_unwritten` gives for the allocation that holds this byte count as left out.
  bool (*has_left_out)(const void* inside);

  /// Whether the host has been able to read left-out bytes: by a copy, or in managed or pinned memory. From then on
  /// each launch gives a finding that `follows_from_left_out_groups`. It takes no lock.
  bool (*has_read_left_out)();

  /// The next copy to this place on the host does not count as such a read.
  void (*exempt_copy)(const void* to);

  /// At a test's end: forgets such reads. Returns whether memory with left-out bytes lives on, as a variable does.
  bool (*forget_left_out)();
};

/// `table` is null on a GPU.
inline void exempt_from_checks(const simulator* table, const void* inside) {
  if (table != nullptr) table->exempt(inside);
}

}  // namespace ktest::detail::core

/// Only the simulator defines this. Where its address is null, the runtime is NVIDIA's and is not asked for the table.
extern "C" __attribute__((weak, visibility("default"))) const char ktest_simulator_is_present;
