// A vector clock: for each thread, the time up to which its accesses happen before the clock's owner.
//
// A grid has millions of threads, and a lock may pass through all of them. So a clock is an immutable radix tree that
// shares nodes with the clocks that it was made from. A copy is free, and a join costs only as much as the two differ.
#pragma once

#include <cstdint>
#include <memory>
#include <utility>

#include <ktest/sim/numeric/bits.hpp>

namespace ktest::detail::sim::tools::races {

/// Logical time. Each block counts its own from 1, and advances it whenever some of its threads synchronise.
using moment = std::uint32_t;

class vector_clock {
 public:
  [[nodiscard]] KTEST_DETAIL_INLINE bool is_empty() const { return !root_; }
  [[nodiscard]] bool is_same_as(const vector_clock& other) const { return root_ == other.root_; }

  /// 0 if the clock has no entry for the key.
  [[nodiscard]] moment at(std::uint64_t key) const {
    const node* here = root_.get();
    while (here != nullptr && here->bit != 0) here = here->sides[(key & here->bit) != 0].get();
    return here != nullptr && here->key == key ? here->time : 0;
  }

  KTEST_DETAIL_INLINE void join(const vector_clock& other) {
    if (other.root_ && other.root_ != root_) take_in(other.root_);
  }

  __attribute__((noinline)) void raise(std::uint64_t key, moment time) {
    if (at(key) < time) take_in(make({key, 0, time, {}}));
  }

 private:
  struct node;
  using link = std::shared_ptr<const node>;

  struct node {
    std::uint64_t key;  // of any leaf below it
    std::uint64_t bit;  // the highest bit in which those keys differ; 0 in a leaf
    moment time;
    link sides[2];
  };

  __attribute__((noinline)) static link make(node content) { return std::make_shared<const node>(std::move(content)); }

  __attribute__((noinline)) void take_in(const link& other) { root_ = root_ ? united(root_, other) : other; }

  /// The join. It returns one of its arguments if that already covers the other, so that equal subtrees become shared
  /// again.
  __attribute__((noinline)) static link united(const link& one, const link& other) {
    if (one->bit < other->bit) return united(other, one);
    if (const std::uint64_t apart = one->key ^ other->key; apart != 0 && apart / 2 >= one->bit) {
      node parent{one->key, std::uint64_t{1} << (63 - __builtin_clzll(apart)), 0, {one, other}};
      if ((one->key & parent.bit) != 0) std::swap(parent.sides[0], parent.sides[1]);
      return make(std::move(parent));
    }
    if (one->bit == 0) return one->time > other->time ? one : other;

    link sides[2];
    bool is_one = true;
    bool is_other = one->bit == other->bit;
    for (const bool side : {false, true}) {
      const link& own = one->sides[side];
      const link& added = one->bit == other->bit                   ? other->sides[side]
                          : side == ((other->key & one->bit) != 0) ? other
                                                                   : own;
      if (added == own) continue;
      sides[side] = united(own, added);
      is_one = is_one && sides[side] == own;
      is_other = is_other && sides[side] == added;
    }
    if (is_one || is_other) return is_other ? other : one;
    return make({one->key, one->bit, 0, {sides[0] ? sides[0] : one->sides[0], sides[1] ? sides[1] : one->sides[1]}});
  }

  link root_;
};

}  // namespace ktest::detail::sim::tools::races
