// Checks how a warp uses the registers of a wgmma that is in flight. The engine has its result at once, so the kernel
// carries on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include <ktest/sim/model/events.hpp>
#include <ktest/sim/model/sites.hpp>
#include <ktest/sim/tools/report/finding_counts.hpp>

namespace ktest::detail::sim::tools::wgmma {

using namespace model;

enum class mistake : std::uint8_t { no_fence, accumulator_read, operand_written };

/// findings.hpp defines it.
void add_finding(report::pending_findings& found, mistake what, const step& now, const instruction& product);

class checker {
 public:
  explicit checker(report::pending_findings& found) : found_(found) {}

  void on(const events::block_start& event) {
    if (blocks_.size() <= event.block.slot) blocks_.resize(event.block.slot + 1);
    blocks_[event.block.slot].assign(event.block.warps.size(), {});
  }

  void on(const events::function_exit& event) {
    if (warp_products& own = of(event.warp); own.frame == &event.frame) stop_watching(own);
  }

  __attribute__((noinline)) void on(const events::wgmma_issue& event) {
    const step& now = event.now;
    warp_products& own = of(*now.warp);
    if (!own.has_fenced) note(mistake::no_fence, now, *now.instruction);
    if (own.frame != now.warp->frame) {
      stop_watching(own);
      own.frame = now.warp->frame;
      ++own.frame->watchers;
      own.registers.assign(number_of(own.frame->body->first_predicate), {});
    }
    own.last_group = now.warp->wgmma_groups + 1;
    for (int index = event.first_of_a; index < event.first_of_d + event.accumulators; ++index) {
      use* const held = find(own, now.instruction->operands[index]);
      if (held == nullptr) continue;
      const bool is_accumulator = index >= event.first_of_d;
      if (!is_accumulator && own.is_in_flight(*held) && held->is_accumulator)
        note(mistake::accumulator_read, now, *held->product);
      *held = {now.instruction, own.last_group, is_accumulator};
    }
    own.handler = now.instruction->run;
  }

  void on(const events::wgmma_order& event) {
    warp_products& own = of(*event.now.warp);
    own.has_fenced |= event.what == events::wgmma_order::kind::fence;
    if (event.complete > own.complete) own.complete = event.complete;
    if (own.complete >= own.last_group) stop_watching(own);
  }

  /// A move of an accumulator is no use of it, since compilers emit such moves and ptxas removes them.
  __attribute__((noinline)) void on(const events::instruction& event) {
    const step& now = event.now;
    warp_products& own = of(*now.warp);
    const instruction& at = *now.instruction;
    if (own.frame != now.warp->frame || now.active == 0 || at.run == own.handler) return;
    const bool is_move = at.data.kind == dependence::rearranges && at.operand_count == 2;
    use moved{};
    for (int index = 0; index < at.operand_count; ++index) {
      use* const held = at.operands[index].is_written ? nullptr : find(own, at.operands[index]);
      if (held == nullptr || !held->is_accumulator || !own.is_in_flight(*held)) continue;
      is_move || is_spill(now) ? static_cast<void>(moved = *held)
                               : note(mistake::accumulator_read, now, *held->product);
    }
    for (int index = 0; index < at.operand_count; ++index) {
      use* const held = at.operands[index].is_written ? find(own, at.operands[index]) : nullptr;
      if (held == nullptr) continue;
      if (!is_move && !is_spill(now) && !held->is_accumulator && own.is_in_flight(*held))
        note(mistake::operand_written, now, *held->product);
      *held = moved;
    }
  }

 private:
  /// The latest product that names a register.
  struct use {
    const instruction* product = nullptr;
    std::uint64_t group = 0;  // counted from 1
    bool is_accumulator = false;
  };

  struct warp_products {
    bool has_fenced = false;
    call_frame* frame = nullptr;       // that is being watched
    model::handler handler = nullptr;  // of wgmma.mma_async
    std::uint64_t last_group = 0;
    std::uint64_t complete = 0;
    std::vector<use> registers{};

    [[nodiscard]] bool is_in_flight(const use& held) const { return held.group > complete; }
  };

  [[nodiscard]] warp_products& of(const warp_state& warp) { return blocks_[warp.block->slot][warp.index]; }
  [[nodiscard]] static std::size_t number_of(std::size_t offset) { return offset / sizeof(std::uint32_t[warp_size]); }

  [[nodiscard]] static use* find(warp_products& own, const operand& which) {
    const bool is_tracked = which.held_in == bank::registers && which.size == width::narrow;
    return is_tracked ? &own.registers[number_of(which.offset)] : nullptr;
  }

  /// Without optimisation, every variable goes through local memory.
  [[nodiscard]] static bool is_spill(const step& now) {
    const instruction& at = *now.instruction;
    if (at.data.kind != dependence::transfers || at.control != control_flow::next) return false;
    const ptx::space space =
        at.memory.space == ptx::space::generic ? space_of(now.get_any(0, first_lane(now.active))) : at.memory.space;
    return space == ptx::space::local || space == ptx::space::reg;
  }

  static void stop_watching(warp_products& own) {
    if (own.frame != nullptr) --own.frame->watchers;
    own.frame = nullptr;
  }

  void note(mistake what, const step& now, const instruction& product) {
    site_table& sites = site_table::of(now.warp->grid->kernel);
    if (found_.is_first(finding_kind::barrier_misuse, sites.number_of(now), sites.number_of(*now.warp->frame, product)))
      add_finding(found_, what, now, product);
  }

  report::pending_findings& found_;
  std::vector<std::vector<warp_products>> blocks_;  // by slot
};

struct tool {
  [[nodiscard]] static std::unique_ptr<checker> start(grid_state& grid, report::pending_findings& found) {
    return grid.settings.wanted.sync && grid.kernel.uses_wgmma ? std::make_unique<checker>(found) : nullptr;
  }
};

}  // namespace ktest::detail::sim::tools::wgmma
