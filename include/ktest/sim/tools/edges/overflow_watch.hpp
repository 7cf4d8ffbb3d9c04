// Finds 32-bit arithmetic that overflows at only one end of the grid, as an index does. A hash overflows at both.
//
// PTX does not say whether a sum is signed. So one between 2^31 and 2^32 counts only if its block goes on to extend or
// compare a negative number.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include <ktest/sim/model/sites.hpp>
#include <ktest/sim/tools/report/backtraces.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::sim::tools::edges {

using namespace model;

class overflow_watch {
 public:
  explicit overflow_watch(const grid_state& grid) : grid_(grid), sites_(site_table::of(grid.kernel)) {}

  /// Before the instruction runs.
  void check(const step& now) {
    const unsigned end = end_of(now.warp->block->id);
    const operation does = end != 0 ? operation_of(now) : operation::other;
    for (const int lane : lanes_of{does != operation::other ? now.active : 0}) {
      if (does == operation::signed_use) {
        check_signed_use(now, lane, end);
      } else if (const std::int64_t exact = exact_result(does, now, lane); exact != static_cast<std::int32_t>(exact)) {
        overflow& seen = overflows_[sites_.number_of(now)];
        if (seen.ends == 0) seen = {exact, now.warp->block->id, thread_index(grid_, now.warp->index, lane)};
        seen.ends |= end;
        seen.is_certain = seen.is_certain || exact != static_cast<std::uint32_t>(exact);
      }
    }
  }

  /// The first such instruction, with its thread and its source line. Empty if there is none.
  [[nodiscard]] std::string text() const {
    for (const auto& [site, each] : overflows_) {
      if (!each.is_certain || each.ends == (first_block | last_block)) continue;
      const thread_action done{each.block, each.thread, sites_.backtrace_of(site)};
      return "the result " + std::to_string(each.exact) + " overflows 32 bits in " + report::thread_text(done) +
             report::indented(done.where);
    }
    return "";
  }

 private:
  enum class operation : std::uint8_t { other, add, subtract, multiply, multiply_add, shift, truncate, signed_use };

  static constexpr unsigned first_block = 1;
  static constexpr unsigned last_block = 2;

  struct overflow {
    std::int64_t exact = 0;
    index3 block{};
    index3 thread{};
    unsigned ends = 0;
    bool is_certain = false;
  };

  /// 0 for any other block.
  [[nodiscard]] unsigned end_of(const index3& block) const {
    const core::extent& all = grid_.request.shape.grid;
    if (block == index3{}) return first_block;
    return block[0] == all.x - 1 && block[1] == all.y - 1 && block[2] == all.z - 1 ? last_block : 0;
  }

  [[nodiscard]] static operation operation_of(const step& now) {
    const std::string_view opcode = opcode_of(now);
    const auto is = [&](std::string_view start) { return support::starts_with(opcode, start); };
    const auto has_type = [&](std::string_view type) { return support::ends_with(opcode, type); };
    const bool is_ordering = is("setp.l") || is("setp.g");
    if (has_type(".s32") && (is("cvt.s64") || is("mul.wide") || is("mad.wide") || is_ordering))
      return operation::signed_use;
    // A statement may become several instructions, of which the others have fewer operands.
    const int sources = now.instruction->operand_count - 1;
    if ((is("cvt.u32.") || is("cvt.s32.")) && has_type("64") && sources == 1) return operation::truncate;
    if (sources < 2 || !(has_type(".s32") || has_type(".u32") || has_type(".b32"))) return operation::other;
    if (is("add.")) return operation::add;
    if (is("sub.")) return operation::subtract;
    if (is("shl.")) return operation::shift;
    if (is("mul.lo.")) return operation::multiply;
    return is("mad.lo.") && sources == 3 ? operation::multiply_add : operation::other;
  }

  [[nodiscard]] static std::int64_t signed_operand(const step& now, int index, int lane) {
    return static_cast<std::int32_t>(now.get_any(index, lane));
  }

  [[nodiscard]] static std::int64_t exact_result(operation does, const step& now, int lane) {
    const auto source = [&](int index) { return signed_operand(now, index, lane); };
    switch (does) {
      case operation::add: return source(1) + source(2);
      case operation::subtract: return source(1) - source(2);
      case operation::multiply: return source(1) * source(2);
      case operation::multiply_add: return source(1) * source(2) + source(3);
      case operation::shift: return source(1) * (std::int64_t{1} << (source(2) & 31));
      default: return static_cast<std::int64_t>(now.get_any(1, lane));
    }
  }

  void check_signed_use(const step& now, int lane, unsigned end) {
    for (int index = 0; index < now.instruction->operand_count; ++index) {
      const operand& which = now.instruction->operands[index];
      const bool is_source = !which.is_written && which.held_in == bank::registers && which.size == width::narrow;
      if (!is_source || signed_operand(now, index, lane) >= 0) continue;
      for (auto& [site, each] : overflows_) each.is_certain = each.is_certain || each.ends == end;
    }
  }

  const grid_state& grid_;
  site_table& sites_;
  std::map<site_number, overflow> overflows_;
};

}  // namespace ktest::detail::sim::tools::edges
