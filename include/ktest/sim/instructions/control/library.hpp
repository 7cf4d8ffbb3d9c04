// The functions that the driver provides to kernels: printf, assert, malloc and free.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include <ktest/sim/decoding/draft.hpp>
#include <ktest/sim/instructions/control/print.hpp>
#include <ktest/sim/instructions/memory/lane_access.hpp>
#include <ktest/sim/model/source_name.hpp>

namespace ktest::detail::sim::instructions::control {

using namespace decoding;
using memory::resolve_lane;

/// One lane's call of such a function.
struct library_call {
  const step& now;
  int lane;

  [[nodiscard]] device_state& device() const { return now.warp->grid->device; }

  [[nodiscard]] std::uint64_t argument(std::size_t index) const {
    std::uint64_t value = 0;
    const slot& given = site().arguments[index];
    std::memcpy(&value, place(given), std::min<std::size_t>(given.size, sizeof value));
    return value;
  }

  void answer(std::uint64_t value) const {
    for (const slot& result : site().results) {
      std::memcpy(place(result), &value, std::min<std::size_t>(result.size, sizeof value));
      announce(*now.warp->grid, events::parameter_copy{*now.warp, lane_bit[lane], events::parameter_copy::from_driver,
                                                       now.warp->frame->local_base + result.offset, result.size});
    }
  }

  /// Loads from a generic address.
  [[nodiscard]] std::uint64_t load(std::uint64_t address, std::uint8_t bytes) const {
    const access_kind how{ptx::space::generic, ordering::weak, memory_scope::device, bytes, 0, true};
    return resolve_lane(now, lane, how, address, bytes).read(0, bytes);
  }

  [[nodiscard]] std::string text(std::uint64_t address, std::size_t longest = std::string::npos) const {
    std::string result;
    for (char next = 0; result.size() < longest && (next = static_cast<char>(load(address++, 1))) != '\0';)
      result += next;
    return result;
  }

 private:
  [[nodiscard]] const call_site& site() const {
    return now.warp->frame->body->calls[static_cast<std::size_t>(now.instruction->immediate)];
  }
  [[nodiscard]] std::byte* place(const slot& of) const {
    return now.warp->local_memory(lane, now.warp->frame->local_base + of.offset);
  }
};

/// Unlike the host's printf, it returns the number of arguments that it used.
inline void print_formatted(const library_call& call) {
  if (call.argument(0) == 0) return call.answer(~std::uint64_t{0});
  formatter<library_call> printer{call, call.argument(1)};
  call.device().printed += printer.format(call.text(call.argument(0)));
  call.answer(printer.arguments_used);
}

/// Prints what the driver prints. The kernel ends after the last active lane.
inline void report_assertion(const library_call& call) {
  const warp_state& warp = *call.now.warp;
  const auto alone = lock_if_parallel(*warp.grid);
  call.device().asserted += call.text(call.argument(1)) + ":" + std::to_string(call.argument(2)) + ": " +
                            call.text(call.argument(3)) + ": block: [" + to_text(warp.block->id) + "], thread: [" +
                            to_text(thread_index(*warp.grid, warp.index, call.lane)) + "] Assertion `" +
                            call.text(call.argument(0)) + "` failed.\n";
  if ((call.now.active >> call.lane) == 1) stop_kernel(call.lane, fault_kind::assertion);
}

inline void allocate_on_heap(const library_call& call) {
  device_state& device = call.device();
  const std::uint64_t bytes = call.argument(0);
  const std::uint64_t used = device.memory.used_bytes(memory_kind::heap);
  const bool fits = used < device.heap_limit && bytes <= device.heap_limit - used;
  allocation* const made =
      fits ? device.memory.allocate(memory_kind::heap, bytes, "a kernel's own allocation") : nullptr;
  if (made == nullptr) {
    ++device.failed_heap_allocations;
    return call.answer(0);
  }
  fill_fresh(*made);
  announce(device, events::undefined_content{*made});
  call.answer(made->whole.address);
}

inline void free_on_heap(const library_call& call) {
  const std::uint64_t address = call.argument(0);
  if (address == 0) return;
  address_space& memory = call.device().memory;
  allocation* const found = memory.find(address);
  if (found == nullptr || found->kind != memory_kind::heap || found->whole.address != address) {
    const allocation* const near = memory.nearest(address);
    if (near != nullptr && near->is_freed && near->whole.address == address) {
      stop_with(call.lane, fault_kind::illegal_address, finding_kind::use_after_free,
                "free of %s, which was freed already", near->name.c_str());
    }
    stop_with(call.lane, fault_kind::illegal_address, finding_kind::out_of_bounds,
              "free of 0x%lx, which no malloc in a kernel gave", address);
  }
  call.now.warp->grid->recent = {};
  call.now.warp->grid->writes.close();
  memory.release(*found);
}

template <void (*Function)(const library_call&)>
void for_each_lane(step& now) {
  for (const int lane : lanes_of{now.active}) Function({now, lane});
}

/// The handler for a function that has no body. Throws `unsupported_form` if the driver has no such function.
[[nodiscard]] inline handler library_function(std::string_view name, const call_site& site) {
  struct entry {
    std::string_view name;
    std::size_t arguments;
    handler run;
  };
  static constexpr entry entries[] = {
      {"vprintf", 2, for_each_lane<print_formatted>},
      {"__assertfail", 5, for_each_lane<report_assertion>},
      {"malloc", 1, for_each_lane<allocate_on_heap>},
      {"__cuda_syscall_aligned_malloc", 2, for_each_lane<allocate_on_heap>},  // every allocation is page-aligned
      {"free", 1, for_each_lane<free_on_heap>}};
  for (const entry& each : entries) {
    if (each.name == name && each.arguments == site.arguments.size()) return each.run;
  }
  if (support::starts_with(name, "__cudaCDP") || support::starts_with(name, "cuda")) {
    throw unsupported_form{std::string(name) +
                           " is part of the device runtime, and device-side launch is not simulated"};
  }
  throw unsupported_form{"no module with PTX defines " + source_name(name)};
}

}  // namespace ktest::detail::sim::instructions::control
