// A vector clock: for each thread, the time up to which its accesses happen before the clock's owner.
//
// A grid has millions of threads, and a lock may pass through all of them. So a clock is an immutable radix tree that
// shares nodes with the clocks that it was made from. A copy is free, and a join costs only as much as the two differ.
// Many threads make nearly the same join, as after a grid-wide barrier, so the joins of subtrees are cached.
//
// Clocks are not thread-safe, even separate ones. Only one host thread runs kernels while a check is on.
#pragma once

#include <cstdint>
#include <utility>

#include <ktest/sim/numeric/bits.hpp>

namespace ktest::detail::sim::tools::races {

/// Logical time. Each block counts its own from 1, and advances it whenever some of its threads synchronise.
using moment = std::uint32_t;

class vector_clock {
 public:
  vector_clock() = default;
  KTEST_DETAIL_INLINE vector_clock(const vector_clock& other) : vector_clock(other.root_) {}
  KTEST_DETAIL_INLINE vector_clock(vector_clock&& other) noexcept : root_(other.root_) { other.root_ = nullptr; }
  KTEST_DETAIL_INLINE vector_clock& operator=(vector_clock other) noexcept {
    node* const old = root_;
    root_ = other.root_;
    other.root_ = old;
    return *this;
  }
  KTEST_DETAIL_INLINE ~vector_clock() {
    if (root_ != nullptr) release(root_);
  }

  [[nodiscard]] KTEST_DETAIL_INLINE bool is_empty() const { return root_ == nullptr; }
  [[nodiscard]] bool is_same_as(const vector_clock& other) const { return root_ == other.root_; }

  /// Clocks with the same number are equal. 0 for an empty one.
  [[nodiscard]] KTEST_DETAIL_INLINE std::uint64_t version() const { return root_ != nullptr ? root_->serial : 0; }

  /// 0 if the clock has no entry for the key.
  [[nodiscard]] moment at(std::uint64_t key) const {
    const node* here = root_;
    while (here != nullptr && here->bit != 0) here = here->sides[(key & here->bit) != 0];
    return here != nullptr && here->key == key ? here->time : 0;
  }

  KTEST_DETAIL_INLINE void join(const vector_clock& other) {
    if (other.root_ != nullptr && other.root_ != root_) take_in(other.root_);
  }

  __attribute__((noinline)) void raise(std::uint64_t key, moment time) {
    if (at(key) < time) take_in(vector_clock(new node{key, 0, {}, time, 0, 1}).root_);
  }

  /// Frees the nodes that only the cache keeps.
  static void forget_joins();

 private:
  struct node {
    std::uint64_t key;  // of any leaf below it
    std::uint64_t bit;  // the highest bit in which those keys differ; 0 in a leaf
    node* sides[2];
    moment time;
    std::uint32_t owners;
    std::uint64_t leaves;
    std::uint64_t serial = ++nodes_made;
  };
  struct cached_join;

  static constexpr int cache_bits = 12;
  static constexpr std::uint64_t least_cached_leaves = 8;
  static inline cached_join* joins = nullptr;
  static inline std::uint64_t nodes_made = 0;

  KTEST_DETAIL_INLINE explicit vector_clock(node* root) : root_(root) {
    if (root != nullptr) ++root->owners;
  }

  __attribute__((noinline)) static void release(node* gone) {
    if (--gone->owners != 0) return;
    for (int side = 0; side < 2 && gone->bit != 0; ++side) release(gone->sides[side]);
    delete gone;
  }

  [[nodiscard]] static vector_clock parent_of(std::uint64_t bit, node* low, node* high) {
    ++low->owners;
    ++high->owners;
    return vector_clock(new node{low->key, bit, {low, high}, 0, 0, low->leaves + high->leaves});
  }

  __attribute__((noinline)) void take_in(node* other) {
    *this = root_ != nullptr ? united(root_, other) : vector_clock(other);
  }

  [[nodiscard]] static vector_clock united(node* one, node* other);

  /// The join. It returns one of its arguments if that already covers the other, so that equal subtrees become shared
  /// again. `one` has the higher `bit`.
  [[nodiscard]] static vector_clock compute_join(node* one, node* other) {
    if (const std::uint64_t apart = one->key ^ other->key; apart != 0 && apart / 2 >= one->bit) {
      const std::uint64_t bit = std::uint64_t{1} << (63 - __builtin_clzll(apart));
      return (one->key & bit) == 0 ? parent_of(bit, one, other) : parent_of(bit, other, one);
    }
    if (one->bit == 0) return vector_clock(one->time > other->time ? one : other);

    const auto joined_side = [&](bool side) {
      node* const own = one->sides[side];
      if (one->bit == other->bit) return united(own, other->sides[side]);
      return side == ((other->key & one->bit) != 0) ? united(own, other) : vector_clock(own);
    };
    const vector_clock low = joined_side(false);
    const vector_clock high = joined_side(true);
    for (node* const each : {other, one}) {
      if (each->sides[0] == low.root_ && each->sides[1] == high.root_) return vector_clock(each);
    }
    return parent_of(one->bit, low.root_, high.root_);
  }

  node* root_ = nullptr;
};

/// It owns its arguments, so that their addresses cannot be reused.
struct vector_clock::cached_join {
  vector_clock one;
  vector_clock other;
  vector_clock result;
};

inline void vector_clock::forget_joins() { delete[] std::exchange(joins, nullptr); }

__attribute__((noinline)) inline vector_clock vector_clock::united(node* one, node* other) {
  if (one == other) return vector_clock(one);
  if (one->bit < other->bit) return united(other, one);
  if (other->leaves < least_cached_leaves) return compute_join(one, other);
  if (joins == nullptr) joins = new cached_join[1 << cache_bits];
  const auto mixed =
      (numeric::bits_as<std::uint64_t>(one) * 3 + numeric::bits_as<std::uint64_t>(other)) * 0x9E3779B97F4A7C15;
  cached_join& known = joins[mixed >> (64 - cache_bits)];
  if (known.one.root_ != one || known.other.root_ != other) {
    vector_clock result = compute_join(one, other);
    known = {vector_clock(one), vector_clock(other), std::move(result)};
  }
  return known.result;
}

}  // namespace ktest::detail::sim::tools::races
