// Initialisation and contexts. All contexts stand for the one simulated device, which is reset when the last of them
// goes. They exist so that a program which forgets cuInit, or a thread's current context, fails as it would on a GPU.
#pragma once

#include <cstdint>
#include <utility>

#include <ktest/sim/api/cuda_driver/errors.hpp>
#include <ktest/sim/api/cudart/devices.hpp>
#include <ktest/sim/api/cudart/runtime_use.hpp>
#include <ktest/sim/device/launches.hpp>

namespace ktest::detail::sim::api::cuda_driver {

/// It outlasts a reset of the device.
struct driver_state {
  bool is_initialised = false;
  const std::uint64_t primary = new_handle();
  unsigned primary_references = 0;
  number_map<unsigned> created;    // the flags of each context
  number_map<number_list> stacks;  // of each thread's current contexts
  number_list modules;             // unlike libraries, they belong to the contexts

  [[nodiscard]] bool is_primary_active() const { return primary_references != 0 || cudart::runtime_use::by_process; }
  [[nodiscard]] bool is_live(std::uint64_t context) const {
    return context == primary ? is_primary_active() : created.find(context) != nullptr;
  }
};

/// Never destroyed.
[[nodiscard]] inline driver_state& driver(call& now) {
  static_cast<void>(now.host());  // for its lock
  static driver_state& only = *new driver_state;
  return only;
}

[[nodiscard]] inline number_list& context_stack(call& now) {
  number_list& stack = driver(now).stacks[this_thread().number];
  if (std::exchange(cudart::runtime_use::by_thread, false) && stack.empty()) stack.push_back(driver(now).primary);
  return stack;
}

/// Null stands for the thread's current context.
inline std::uint64_t live_context(call& now, CUcontext wanted = nullptr) {
  const number_list& stack = context_stack(now);
  require(wanted != nullptr || !stack.empty(), CUDA_ERROR_INVALID_CONTEXT);
  const std::uint64_t context = wanted != nullptr ? number_of(wanted) : stack.back();
  require(driver(now).is_live(context),
          wanted != nullptr ? CUDA_ERROR_INVALID_CONTEXT : CUDA_ERROR_CONTEXT_IS_DESTROYED);
  return context;
}

/// What a call needs before it can be made.
enum class needs { nothing, init, context };

inline void require_state(call& now, needs what) {
  if (what == needs::nothing) return;
  require(driver(now).is_initialised || cudart::runtime_use::by_process, CUDA_ERROR_NOT_INITIALIZED);
  if (what == needs::context) live_context(now);
}

inline void initialise(call& now, unsigned flags) {
  require(flags == 0);
  static_cast<void>(now.model());
  driver(now).is_initialised = true;
}

inline void reset_device(call& now) {
  now.reset_device();
  for (const std::uint64_t each : std::exchange(driver(now).modules, {})) unload_module(now, as_pointer(each));
}

/// After a context has gone.
inline void reset_if_unused(call& now) {
  if (driver(now).created.size() == 0 && !driver(now).is_primary_active()) reset_device(now);
}

inline void require_context_flags(unsigned flags) {
  constexpr unsigned known = 0xFF;  // older toolkits know fewer
  const unsigned schedule = flags & CU_CTX_SCHED_MASK;
  require((flags & ~known) == 0 && (schedule & (schedule - 1)) == 0);
}

inline void create_context(call& now, CUcontext* result, unsigned flags, int ordinal) {
  cudart::require_device(ordinal);
  require_context_flags(flags);
  const handle made{new_handle()};
  given(result) = made;
  driver(now).created[made.number] = flags;
  context_stack(now).push_back(made.number);
}

inline void create_context_with_affinity(call& now, CUcontext* result, const void* affinities, int count,
                                         unsigned flags, int ordinal) {
  require(affinities == nullptr || count == 0, CUDA_ERROR_UNSUPPORTED_EXEC_AFFINITY);
  create_context(now, result, flags, ordinal);
}

/// CUctxCreateParams, which came with CUDA 12.5.
struct context_parameters {
  const void* affinities;
  int affinity_count;
  const void* graphics;
};

inline void create_context_with_parameters(call& now, CUcontext* result, const context_parameters* parameters,
                                           unsigned flags, int ordinal) {
  const context_parameters asked = parameters != nullptr ? *parameters : context_parameters{};
  if (asked.graphics != nullptr) throw unsupported_feature("a context that is shared with graphics");
  create_context_with_affinity(now, result, asked.affinities, asked.affinity_count, flags, ordinal);
}

inline void destroy_context(call& now, CUcontext gone) {
  require(gone != nullptr);
  require(driver(now).created.erase(number_of(gone)), CUDA_ERROR_INVALID_CONTEXT);
  if (number_list& stack = context_stack(now); !stack.empty() && stack.back() == number_of(gone)) stack.pop_back();
  now.finish_work();
  reset_if_unused(now);
}

inline void push_context(call& now, CUcontext pushed) {
  require(pushed != nullptr);
  const std::uint64_t context = live_context(now, pushed);
  context_stack(now).push_back(context);
}

inline void pop_context(call& now, CUcontext* result) {
  number_list& stack = context_stack(now);
  require(!stack.empty(), CUDA_ERROR_INVALID_CONTEXT);
  if (result != nullptr) *result = handle{stack.back()};
  stack.pop_back();
}

/// It replaces the top of the stack, and null pops it.
inline void set_current_context(call& now, CUcontext wanted) {
  if (wanted != nullptr && number_of(wanted) != driver(now).primary) live_context(now, wanted);
  number_list& stack = context_stack(now);
  if (!stack.empty()) stack.pop_back();
  if (wanted != nullptr) stack.push_back(number_of(wanted));
}

inline void get_current_context(call& now, CUcontext* result) {
  const number_list& stack = context_stack(now);
  given(result) = handle{stack.empty() ? 0 : stack.back()};
}

/// For the owner of a stream or of memory, which is not recorded.
[[nodiscard]] inline handle owning_context(call& now) {
  const number_list& stack = context_stack(now);
  if (!stack.empty()) return {stack.back()};
  return {driver(now).created.size() != 0 ? (*driver(now).created.begin()).number : driver(now).primary};
}

inline void get_stream_context(call& now, CUstream key, CUcontext* result) {
  static_cast<void>(now.find_stream(key));
  given(result) = owning_context(now);
}

inline void get_stream_contexts(call& now, CUstream key, CUcontext* result, void** green) {
  CUcontext ignored = nullptr;
  get_stream_context(now, key, result != nullptr ? result : &ignored);
  if (green != nullptr) *green = nullptr;
}

inline void get_context_device(call& now, int* ordinal, CUcontext context) {
  live_context(now, context);
  given(ordinal) = 0;
}

inline void synchronize_context(call& now, CUcontext context) {
  live_context(now, context);
  synchronize_device(now);
}

inline void get_context_id(call& now, CUcontext context, unsigned long long* result) {
  given(result) = live_context(now, context);
}

inline void get_context_version(call& now, CUcontext context, unsigned* result) {
  constexpr unsigned since_64_bit_addresses = 3020;
  live_context(now, context);
  given(result) = since_64_bit_addresses;
}

inline void get_context_flags(call& now, unsigned* result) {
  const auto own = driver(now).created.find(live_context(now));
  given(result) = own ? *own : cudart::device_flags;
}

inline void set_context_flags(call& now, unsigned flags) {
  require_context_flags(flags);
  const auto own = driver(now).created.find(live_context(now));
  (own ? *own : cudart::device_flags) = flags;
}

inline void retain_primary_context(call& now, CUcontext* result, int ordinal) {
  cudart::require_device(ordinal);
  given(result) = handle{driver(now).primary};
  ++driver(now).primary_references;
}

inline void release_primary_context(call& now, int ordinal) {
  cudart::require_device(ordinal);
  require(driver(now).primary_references != 0, CUDA_ERROR_INVALID_CONTEXT);
  --driver(now).primary_references;
  reset_if_unused(now);
}

/// The other contexts keep what they hold, so with any of them nothing is released.
inline void reset_primary_context(call& now, int ordinal) {
  cudart::require_device(ordinal);
  if (driver(now).created.size() == 0) reset_device(now);
}

inline void set_primary_flags(call& now, int ordinal, unsigned flags) {
  cudart::require_device(ordinal);
  cudart::set_device_flags(now, flags);
}

inline void get_primary_state(call& now, int ordinal, unsigned* flags, int* is_active) {
  cudart::require_device(ordinal);
  given(is_active) = driver(now).is_primary_active() ? 1 : 0;
  given(flags) = cudart::device_flags;
}

}  // namespace ktest::detail::sim::api::cuda_driver
