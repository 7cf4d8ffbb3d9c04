// Register allocation: registers that are never live at the same time share their storage. PTX declares thousands of
// registers where only dozens are live.
//
// Each lane has its own bytes of that storage, and a handler writes only to active lanes. So liveness can be computed
// for a single thread, whatever the other lanes do in the meantime.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <queue>
#include <utility>
#include <vector>

#include <ktest/sim/decoding/basic_blocks.hpp>
#include <ktest/sim/decoding/draft.hpp>

namespace ktest::detail::sim::decoding {

/// From the first instruction at which a register is live or named to the last.
struct lifetime {
  std::size_t first = SIZE_MAX;
  std::size_t last = 0;
  width size = width::predicate;
  std::size_t first_read = SIZE_MAX;
  bool is_live_at_entry = false;
  std::vector<std::size_t> needed_by{};    // blocks that read it before they write it
  std::vector<std::size_t> replaced_by{};  // blocks that write it unconditionally

  void cover(std::size_t position) {
    first = std::min(first, position);
    last = std::max(last, position);
  }
};

/// Calls `visit` with the guard and each operand that is a register, those that are read first.
template <class Visitor>
void for_each_register(function_draft& function, draft_instruction& each, Visitor visit) {
  if (is_guarded(each)) visit(each.guard);
  for (const bool is_written : {false, true}) {
    for (std::size_t index = 0; index < each.operand_count; ++index) {
      operand& next = function.result.operands[each.first_operand + index];
      if (next.held_in == bank::registers && next.is_written == is_written) visit(next);
    }
  }
}

[[nodiscard]] inline std::vector<lifetime> find_uses(function_draft& function, const std::vector<basic_block>& blocks) {
  std::vector<lifetime> lifetimes(function.registers);
  for (std::size_t index = 0; index < blocks.size(); ++index) {
    const auto ends_with_this = [&](const std::vector<std::size_t>& list) {
      return !list.empty() && list.back() == index;
    };
    for (std::size_t position = blocks[index].begin; position < blocks[index].end; ++position) {
      draft_instruction& next = function.instructions[position];
      for_each_register(function, next, [&](const operand& used) {
        lifetime& life = lifetimes[used.offset];
        life.cover(position);
        life.size = used.size;
        if (!used.is_written) life.first_read = std::min(life.first_read, position);
        if (ends_with_this(life.replaced_by)) return;
        // A temporary is written and read under one guard.
        const bool is_sure = !is_guarded(next) || function.is_temporary[used.offset];
        if (used.is_written && is_sure) life.replaced_by.push_back(index);
        if (!used.is_written && !ends_with_this(life.needed_by)) life.needed_by.push_back(index);
      });
    }
  }
  return lifetimes;
}

/// Follows each use backwards to the writes that reach it.
inline void extend_over_blocks(std::vector<lifetime>& lifetimes, const std::vector<basic_block>& blocks) {
  std::vector<std::vector<std::size_t>> predecessors(blocks.size());
  for (std::size_t index = 0; index < blocks.size(); ++index) {
    for (const std::size_t next : blocks[index].successors) predecessors[next].push_back(index);
  }
  std::vector<const lifetime*> stops(blocks.size());  // the last register that need not be followed into the block
  for (lifetime& life : lifetimes) {
    for (const std::size_t index : life.replaced_by) stops[index] = &life;
    for (const std::size_t index : life.needed_by) stops[index] = &life;
    for (std::vector<std::size_t>& work = life.needed_by; !work.empty();) {
      const std::size_t index = work.back();
      work.pop_back();
      life.cover(blocks[index].begin);
      life.is_live_at_entry |= index == 0;
      for (const std::size_t earlier : predecessors[index]) {
        life.cover(blocks[earlier].end - (blocks[earlier].end > blocks[earlier].begin ? 1 : 0));
        if (std::exchange(stops[earlier], &life) != &life) work.push_back(earlier);
      }
    }
  }
}

/// nvcc emits `atom` even where `red` would do, so look whether anything reads the result.
inline void find_discarded_atomics(function_draft& function) {
  std::vector<bool> is_read(function.registers);
  for (draft_instruction& each : function.instructions) {
    for_each_register(function, each, [&](const operand& used) {
      if (!used.is_written) is_read[used.offset] = true;
    });
  }
  for (draft_instruction& each : function.instructions) {
    if (!each.memory.reads || !each.memory.writes) continue;
    bool is_wanted = false;
    for_each_register(function, each,
                      [&](const operand& used) { is_wanted |= used.is_written && is_read[used.offset]; });
    each.memory.discards_result |= !is_wanted;
  }
}

/// Linear-scan allocation. Afterwards operands hold byte offsets instead of register numbers.
inline void allocate_registers(function_draft& function, const std::vector<basic_block>& blocks) {
  std::vector<lifetime> lifetimes = find_uses(function, blocks);
  extend_over_blocks(lifetimes, blocks);
  for (const std::uint32_t number : function.reserved) {
    lifetimes[number].cover(0);
    lifetimes[number].cover(function.instructions.size());
  }
  std::vector<std::pair<std::size_t, std::size_t>> by_start;
  for (std::size_t number = 0; number < lifetimes.size(); ++number) {
    if (lifetimes[number].first != SIZE_MAX) by_start.emplace_back(lifetimes[number].first, number);
  }
  std::sort(by_start.begin(), by_start.end());

  std::vector<std::size_t> offsets(lifetimes.size());
  std::size_t end = 0;
  for (const width size : {width::wide, width::narrow, width::predicate}) {
    if (size == width::predicate) function.result.first_predicate = end;
    using place = std::pair<std::size_t, std::size_t>;  // the end of its current lifetime, and its offset
    std::priority_queue<place, std::vector<place>, std::greater<>> taken;
    for (const auto& [first, number] : by_start) {
      if (lifetimes[number].size != size) continue;
      const bool is_free = !taken.empty() && taken.top().first < first;
      offsets[number] = is_free ? taken.top().second : std::exchange(end, end + bytes_of(size));
      if (is_free) taken.pop();
      taken.emplace(lifetimes[number].last, offsets[number]);
    }
  }
  function.result.register_lines = end / sizeof(cache_line) + 1;
  for (draft_instruction& each : function.instructions) {
    for_each_register(function, each, [&](operand& used) {
      used.offset = static_cast<std::uint32_t>(offsets[used.offset]);
      each.registers |= std::uint64_t{1} << filter_bit(used);
    });
  }
  for (std::size_t number = 0; number < lifetimes.size(); ++number) {
    const lifetime& life = lifetimes[number];
    if (!life.is_live_at_entry || function.is_temporary[number]) continue;
    const operand which{static_cast<std::uint32_t>(offsets[number]), bank::registers, life.size};
    function.result.unset_registers.push_back({which, static_cast<std::uint32_t>(life.first_read)});
  }
}

}  // namespace ktest::detail::sim::decoding
