// Turns a function of one lane's values into an instruction. The decoder binds the result first and then the arguments,
// and an argument of type `bool` is a predicate. Rare forms with varying types use on_bits.hpp instead.
#pragma once

#include <cstdint>
#include <utility>

#include <ktest/sim/decoding/decoder.hpp>
#include <ktest/sim/model/processor.hpp>

namespace ktest::detail::sim::instructions::alu {

using namespace decoding;

/// An operand's values in a form that a loop over all lanes can read without branches.
template <class T>
struct lane_values {
  const cell<T>* cells;

  KTEST_DETAIL_INLINE lane_values(const step& now, int index) : cells(now.cells<T>(index)) {}
  KTEST_DETAIL_INLINE T operator[](int lane) const { return from_cell<T>(cells[lane]); }
};

template <>
struct lane_values<bool> {
  lane_mask lanes;

  KTEST_DETAIL_INLINE lane_values(const step& now, int index) : lanes(now.predicate(index)) {}
  KTEST_DETAIL_INLINE bool operator[](int lane) const { return has_lane(lanes, lane); }
};

template <class Result, class Indices, class... Arguments>
struct lane_loops;

template <class Result, int... Index, class... Arguments>
struct lane_loops<Result, std::integer_sequence<int, Index...>, Arguments...> {
  /// Computes the inactive lanes too, from whatever their registers hold.
  template <auto Function>
  KTEST_DETAIL_INLINE static void over_all(step& now) {
    compute<Function>(now, lane_values<Arguments>(now, Index + 1)...);
  }

  template <auto Function>
  KTEST_DETAIL_INLINE static void compute(step& now, lane_values<Arguments>... operands) {
    if (now.has_one_lane()) return now.set(0, now.only_lane(), Function(operands[now.only_lane()]...));
    cell<Result> results[warp_size];
    KTEST_DETAIL_EACH_LANE(lane) results[lane] = to_cell(Function(operands[lane]...));
    now.set_all(0, results);
  }

  static void over_active(step& now) {
    const auto function = bits_as<Result (*)(Arguments...)>(now.instruction->immediate);
    for (const int lane : lanes_of{now.active}) now.set(0, lane, function(now.get<Arguments>(Index + 1, lane)...));
  }
};

template <class Result, class... Arguments>
using loops_for = lane_loops<Result, std::make_integer_sequence<int, sizeof...(Arguments)>, Arguments...>;

template <class Result, class... Arguments>
loops_for<Result, Arguments...> loops_of(Result (*)(Arguments...));

/// For hot forms. It compiles two vectorised loops, which costs build time. The function must be safe on any values.
template <auto Function>
void emit_vectorised(decoder& form) {
  form.emit(fastest<decltype(loops_of(Function))::template over_all<Function>>());
}

/// Calls the function through a pointer, for the active lanes only. Functions with one signature share the loop.
template <class Result, class... Arguments>
void emit_per_lane(decoder& form, Result (*function)(Arguments...)) {
  form.emit(loops_for<Result, Arguments...>::over_active).immediate = bits_as<std::int64_t>(function);
}

}  // namespace ktest::detail::sim::instructions::alu
