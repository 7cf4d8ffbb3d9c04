// Defines all that engine.hpp declares. Include it before any other header, in one file of a program.
#pragma once

// The engine is optimised even where the rest of the program is not.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC push_options
#pragma GCC optimize("O2", "inline", "fp-contract=off")
// These passes make it slower to compile, and no faster to run.
#pragma GCC optimize("no-schedule-insns2", "no-tree-vrp", "no-tree-pre", "no-code-hoisting")
#pragma GCC optimize("no-gcse", "no-cse-follow-jumps", "no-rerun-cse-after-loop", "no-tree-slp-vectorize")
#pragma GCC optimize("no-crossjumping", "no-tree-tail-merge", "no-reorder-blocks-and-partition")
#endif

#include <ktest/sim/decoding/program.hpp>
#include <ktest/sim/engine.hpp>
#include <ktest/sim/execution/grid.hpp>

namespace ktest::detail::sim {

program::program(std::vector<std::string> texts, address_space& memory)
    : linked_(std::make_unique<linked_program>(std::move(texts), memory)) {}
program::~program() = default;
const kernel* program::find_kernel(std::string_view name) { return linked_->find_kernel(name); }
allocation* program::find_variable(std::string_view name) const { return linked_->find_variable(name); }
std::vector<std::string_view> program::kernel_names() const { return linked_->kernel_names(); }

grid::grid(device_state& device, const kernel& entry, launch request)
    : runner_(std::make_unique<grid_runner>(device, entry, std::move(request))) {}
grid::~grid() = default;
progress grid::advance() { return runner_->advance(); }
const fault& grid::failure() const { return runner_->failure(); }
finding grid::deadlock() const { return runner_->deadlock(); }

void note_undefined(device_state& device, allocation& fresh) {
  if (device.asked.wanted.uninit) mark_unwritten(fresh);
}

void note_exempt(device_state& /*device*/, allocation& own) {
  own.is_exempt = true;
  own.marks.clear(0, own.shadow_bytes());
}

void note_copy(device_state& device, const host_place& to, const host_place& from, std::uint64_t bytes) {
  launch_tally found;
  copy_host_marks(device, found, {to.home, to.bytes}, {from.home, from.bytes}, bytes);
  found.hand_to(device.found);
}

void note_fill(device_state& /*device*/, const host_place& to, std::uint64_t bytes) {
  clear_host_marks({to.home, to.bytes}, bytes);
}

std::vector<region> find_unwritten(device_state& device, const allocation& home, std::uint64_t address,
                                   std::uint64_t bytes) {
  std::vector<region> runs;
  mark_map& marks = const_cast<allocation&>(home).marks;
  for (std::uint64_t at = address; !host_can_reach(home.kind) && at < address + bytes; ++at) {
    const mark found = marks.get(home.shadow_offset(at), 1);
    const bool is_unwritten = device.origins.records[found.from.record].why == origin_record::cause::unwritten;
    if (found.bits == 0 || found.from.is_computed != 0 || !is_unwritten) continue;
    if (runs.empty() || runs.back().address + runs.back().size != at) runs.push_back({at, 0, home.whole.at(at)});
    ++runs.back().size;
  }
  return runs;
}

std::vector<finding> take_findings(device_state& device) { return std::exchange(device.found, {}); }

}  // namespace ktest::detail::sim

#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC pop_options
#endif
