// An order of basic blocks in which diverged lanes reconverge early.
#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

namespace ktest::detail::sim::decoding {

struct basic_block {
  std::size_t begin = 0;  // indices of instructions
  std::size_t end = 0;
  std::vector<std::size_t> successors{};  // the fall-through successor comes last
  bool falls_through = false;
};

/// Orders the reachable blocks so that each loop is contiguous and ends with its only backward branch, and all other
/// branches go forward. This is Bourdoncle's weak topological order. It adds an empty latch block to a loop that needs
/// one.
class block_order {
 public:
  explicit block_order(std::vector<basic_block>& blocks) : blocks_(blocks), states_(blocks.size()) {}

  [[nodiscard]] std::vector<std::size_t> find() && {
    // A stack of what is left to place: single blocks, loops, and the ends of loops.
    std::vector<piece> work = components(0, false);
    while (!work.empty()) {
      const piece next = std::move(work.back());
      work.pop_back();
      if (next.is_end) {
        close_loop(next);
      } else if (next.members.size() == 1) {
        order_.push_back(next.members.front());
      } else {
        ++region_;
        for (const std::size_t member : next.members) states_[member] = {region_};
        work.push_back({next.members, true});
        for (piece& inner : components(next.members.front(), true)) work.push_back(std::move(inner));
      }
    }
    return std::move(order_);
  }

 private:
  struct piece {
    std::vector<std::size_t> members;  // the head first
    bool is_end = false;
  };

  struct visit_state {
    std::size_t region = 0;
    std::size_t number = 0;  // in the order of the search; 0 until it is visited
    std::size_t lowest = 0;
    bool is_placed = false;
  };

  /// The strongly connected components of the current region, last first. This is Tarjan's algorithm with an explicit
  /// stack, since functions can be long.
  std::vector<piece> components(std::size_t head, bool is_loop) {
    std::vector<piece> found;
    std::vector<std::size_t> open;
    std::vector<std::pair<std::size_t, std::size_t>> stack;  // a block, and how many of its successors were tried
    std::size_t visits = 0;
    const auto visit = [&](std::size_t next) {
      states_[next].number = states_[next].lowest = ++visits;
      open.push_back(next);
      stack.emplace_back(next, 0);
    };
    for (visit(head); !stack.empty();) {
      const std::size_t current = stack.back().first;
      if (stack.back().second < blocks_[current].successors.size()) {
        const std::size_t next = blocks_[current].successors[stack.back().second++];
        if (states_[next].region != region_ || states_[next].is_placed || (is_loop && next == head)) continue;
        if (states_[next].number == 0) visit(next);
        states_[current].lowest = std::min(states_[current].lowest, states_[next].number);
        continue;
      }
      stack.pop_back();
      if (states_[current].lowest < states_[current].number) {
        states_[stack.back().first].lowest = std::min(states_[stack.back().first].lowest, states_[current].lowest);
        continue;
      }
      const auto first = std::find(open.rbegin(), open.rend(), current).base() - 1;
      found.push_back({{first, open.end()}});
      for (const std::size_t member : found.back().members) states_[member].is_placed = true;
      open.erase(first, open.end());
    }
    return found;
  }

  /// Sends all backward branches through one latch. Otherwise lanes that took an early one would run whole iterations
  /// ahead.
  void close_loop(const piece& loop) {
    const std::size_t head = loop.members.front();
    const auto goes_back_early = [&](std::size_t member) {
      const std::vector<std::size_t>& next = blocks_[member].successors;
      return member != order_.back() && std::find(next.begin(), next.end(), head) != next.end();
    };
    if (std::none_of(loop.members.begin(), loop.members.end(), goes_back_early)) return;
    const std::size_t latch = blocks_.size();
    for (const std::size_t member : loop.members) {
      std::replace(blocks_[member].successors.begin(), blocks_[member].successors.end(), head, latch);
    }
    const std::size_t place = blocks_[head].begin;
    blocks_.push_back({place, place, {head}, true});
    states_.push_back({0, 0, 0, true});
    order_.push_back(latch);
  }

  std::vector<basic_block>& blocks_;
  std::vector<visit_state> states_;
  std::size_t region_ = 0;
  std::vector<std::size_t> order_;
};

}  // namespace ktest::detail::sim::decoding
