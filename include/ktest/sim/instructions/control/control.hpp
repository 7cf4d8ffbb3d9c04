// Branches, calls and the other instructions that control a thread. These only decode the target, and the interpreter
// moves the lanes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <ktest/sim/instructions/control/arguments.hpp>
#include <ktest/sim/instructions/control/library.hpp>
#include <ktest/sim/model/stack.hpp>

namespace ktest::detail::sim::instructions::control {

/// The index of the label's statement.
[[nodiscard]] inline std::int64_t find_label(const decoder& form, std::string_view name) {
  const binding found = form.find(name);
  if (found.what != binding::kind::label) form.refuse(std::string(name) + " is no label");
  return static_cast<std::int64_t>(found.number);
}

inline void decode_branch(decoder& form) {
  form.take("uni");
  const std::int64_t target = find_label(form, form.syntax(0).base.name);
  form.emit(nullptr, control_flow::branch).immediate = target;
}

inline void decode_indexed_branch(decoder& form) {
  form.take("uni");
  form.require_one_of({"idx"});
  const std::vector<ptx::statement>& body = form.function().source.source().body;
  const auto after_label = static_cast<std::size_t>(find_label(form, form.syntax(1).base.name)) + 1;
  if (after_label == body.size() || body[after_label].name != ".branchtargets")
    form.refuse("it has no list of targets");
  ptx::reader list(body[after_label].text);
  list.take();
  std::vector<std::int64_t> targets;
  do {
    targets.push_back(find_label(form, list.take_name()));
  } while (list.accept(','));

  auto& tables = form.function().result.branch_tables;
  form.read(0, ptx::type::u32);
  form.emit(nullptr, control_flow::indexed_branch).immediate = static_cast<std::int64_t>(tables.size());
  tables.push_back(std::move(targets));
}

inline void decode_call(decoder& form) {
  form.take("uni");
  int index = 0;
  const value_list results = take_values(form, index);
  const int target = index++;
  const value_list arguments = take_values(form, index);
  call_site site{nullptr, results.slots, arguments.slots};
  emit_copies<true>(form, arguments.copied);

  const binding callee = form.find(form.syntax(target).base.name);
  handler built_in = nullptr;
  if (callee.what == binding::kind::reg) {
    form.read(target, ptx::type::u64);
    static_cast<void>(form.syntax(index));  // the prototype, or the list of possible targets
  } else {
    site.callee = callee.linked != nullptr ? callee.linked->callee : nullptr;
    if (site.callee == nullptr || site.callee->is_kernel()) form.refuse("what it calls is no function");
    if (!site.callee->is_defined()) built_in = library_function(callee.linked->name, site);
  }
  std::vector<call_site>& calls = form.function().result.calls;
  form.emit(built_in, built_in != nullptr ? control_flow::next : control_flow::call).immediate =
      static_cast<std::int64_t>(calls.size());
  calls.push_back(std::move(site));
  emit_copies<false>(form, results.copied);
}

inline void decode_return(decoder& form) {
  form.take("uni");
  const bool exits = form.name() == "exit" || form.is_in_kernel();
  if (!exits) emit_copies<true>(form, form.function().result_registers);
  form.emit(nullptr, exits ? control_flow::exit : control_flow::return_to_caller);
}

inline void decode_trap(decoder& form) {
  form.emit([](step& now) { stop_kernel(first_lane(now.active), fault_kind::trap); });
}

inline void sleep_a_while(step& now) {
  constexpr std::uint32_t longest = 1'000'000;
  now.warp->grid->clock += std::min(now.get<std::uint32_t>(0, first_lane(now.active)), longest);
  now.warp->note_polling();
}

inline void decode_sleep(decoder& form) {
  form.require_one_of({"u32"});
  form.read(0, ptx::type::u32);
  form.emit(sleep_a_while);
}

/// alloca. The lanes share one frame layout, so each gets the largest size that any of them asks for.
inline void allocate_on_stack(step& now) {
  std::uint64_t bytes = 0;
  for (const int lane : lanes_of{now.active}) bytes = std::max(bytes, now.get_any(1, lane));
  call_frame& frame = *now.warp->frame;
  const std::uint64_t start = round_up(frame.local_end, static_cast<std::uint64_t>(now.instruction->immediate));
  const std::uint64_t end = start + std::min(bytes, most_local_bytes + 1);
  frame.stack_bytes += end - frame.local_end;
  frame.local_end = end;
  provide_stack(*now.warp, frame, first_lane(now.active));
  broadcast(now, first_local_address + start);
}

inline void restore_stack(step& now) {
  call_frame& frame = *now.warp->frame;
  if (now.active != frame.lanes) return;  // the other lanes still use their allocations
  std::uint64_t end = frame.local_base + frame.body->layout.bytes;
  for (const int lane : lanes_of{now.active}) end = std::max(end, now.get_any(0, lane) - first_local_address);
  if (end > frame.local_end) return;
  frame.stack_bytes -= frame.local_end - end;
  frame.local_end = end;
}

inline void decode_stack(decoder& form) {
  form.take("local");
  const ptx::type type = form.require_one_of({"u32", "u64"}) == 0 ? ptx::type::u32 : ptx::type::u64;
  if (form.name() == "stackrestore") {
    form.read(0, type);
    form.emit(restore_stack);
    return;
  }
  const bool allocates = form.name() == "alloca";
  const std::uint64_t alignment = !allocates ? 1 : form.operand_count() == 3 ? form.literal(2) : 8;
  if (alignment == 0 || alignment > first_local_address) form.refuse();
  form.write(0, type);
  allocates ? form.read(1, type) : form.read(form.constant(type, 0));
  form.emit(allocate_on_stack).immediate = static_cast<std::int64_t>(alignment);
}

inline void control_grid_dependency(step& now) {
  announce(*now.warp->grid, events::grid_dependency{now, now.instruction->immediate != 0});
}

inline void decode_grid_dependency(decoder& form) {
  const bool waits = form.require_one_of({"launch_dependents", "wait"}) == 1;
  form.emit(control_grid_dependency).immediate = waits ? 1 : 0;
}

inline constexpr instruction_entry control_instructions[] = {
    {"bra", decode_branch, "lanes diverge, and reconverge where the branches join"},
    {"brx", decode_indexed_branch, "`.idx`"},
    {"call", decode_call, "direct, indirect and recursive; `vprintf`, `__assertfail`, `malloc`, `free`"},
    {"ret", decode_return, "from functions and kernels"},
    {"exit", decode_return, "counts as arriving at every barrier"},
    {"trap", decode_trap, "gives `cudaErrorLaunchFailure`"},
    {"brkpt", decode_trap, "as `trap`, since no debugger is attached"},
    {"nanosleep", decode_sleep, "advances the simulated clock, and lets other threads run"},
    {"alloca", decode_stack, "within the stack's limit"},
    {"stacksave", decode_stack, "both widths"},
    {"stackrestore", decode_stack, "both widths"},
    {"griddepcontrol", decode_grid_dependency, "orders a dependent launch for the race checker, and never has to wait"},
    {"setmaxnreg", ignore, "without effect"},
    {"pmevent", ignore, "without effect"},
};

}  // namespace ktest::detail::sim::instructions::control
