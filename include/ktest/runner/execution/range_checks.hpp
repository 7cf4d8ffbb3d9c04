// KTEST_CHECK_RANGE: brings both sides to the host, compares them, and reports.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <optional>
#include <string>
#include <vector>

#include <ktest/data/npy.hpp>
#include <ktest/runner/execution/assertions.hpp>
#include <ktest/runner/execution/buffers.hpp>
#include <ktest/runner/execution/dumps.hpp>
#include <ktest/runner/format/range_text.hpp>
#include <ktest/support/sparse_memory.hpp>

namespace ktest::detail::runner::execution {

/// What comparisons of numbers and of objects have in common. `test` is null between tests.
class range_check {
 public:
  range_check(running_test* test, const char* site, format::compared_ranges& both)
      : test_(test), site_(site), both_(both) {}

  std::vector<data::index_run> indices;  // to compare
  data::mismatches found;

  /// Call it once `both` has its counts. Returns false if the check is skipped, or fails since the shapes differ.
  [[nodiscard]] bool begin(core::array_shape actual, core::array_shape expected) {
    if (skips_check(test_, site_)) return false;
    const std::vector<std::size_t> shapes[] = {sizes_of(actual), sizes_of(expected)};
    // An axis of size 1 changes no element's place, and a flat range fits any shape.
    const std::vector<std::size_t> long_axes[] = {without_ones(shapes[0]), without_ones(shapes[1])};
    if (long_axes[0].size() > 1 && long_axes[1].size() > 1 && long_axes[0] != long_axes[1]) {
      const std::string both = data::list_text(shapes[0]) + " against " + data::list_text(shapes[1]);
      fail_check(test_, failure_at_site(site_, "the shapes differ: " + both));
      return false;
    }
    const std::size_t common = std::min(both_.counts[0], both_.counts[1]);
    indices.push_back({0, common});
    const int shaped = shapes[0].empty() ? 1 : 0;
    if (common == 0 || both_.components[shaped] != both_.components[0]) return true;
    both_.shape = shapes[shaped];
    if (!both_.shape.empty()) found = {&map_.emplace(both_.shape), both_.components[0]};
    return true;
  }

  /// Leaves out the elements of one side that groups which did not run may have been meant to write.
  void leave_out(const data::write_record& writes, std::size_t element_bytes) {
    indices = writes.without_left_out(indices, element_bytes);
  }

  /// Returns whether the check passed. `sides` are only for --dump.
  bool end(const core::number_range (&sides)[2]) {
    if (skips_check(test_, site_)) return false;  // the wait for a buffer may have run more kernels
    for (const data::index_run run : indices) both_.compared += run.end - run.first;
    const bool is_partial = both_.compared < std::min(both_.counts[0], both_.counts[1]);
    core::failure failure = failure_at_site(site_, format::mismatch_text(both_, found));
    if (failure.detail.empty()) {
      is_partial ? pass_in_part(failure) : pass_check(test_, "");
      return true;
    }
    if (found.map != nullptr && found.count > 1) failure.map = format::map_text(*found.map);
    if (test_ != nullptr && !test_->run.dump.empty()) {
      // The legend of the map has to stay directly above it.
      failure.detail.insert(failure.detail.rfind('\n') + 1,
                            is_partial ? "not dumped, since groups were left out\n" : dump(sides, failure.line));
    }
    fail_check(test_, failure);
    return false;
  }

 private:
  static std::vector<std::size_t> without_ones(std::vector<std::size_t> shape) {
    shape.erase(std::remove(shape.begin(), shape.end(), 1), shape.end());
    return shape;
  }

  void pass_in_part(const core::failure& check) const {
    const std::string place = placed_heading(check);
    if (indices.empty()) {
      return test_->record.send(report::skipped(place + " compared nothing: groups that ktest::edge_groups left out "
                                                        "may write to each of its elements"));
    }
    // An overflow that the simulator cannot follow shows only in that the last groups do not write the last elements.
    const std::size_t size = both_.counts[0] / both_.components[0];
    const std::size_t last = (indices.back().end - 1) / both_.components[0];
    const std::size_t limit = std::size_t{1} << (size > std::size_t{1} << 32 ? 32 : 31);
    if (size > limit && last < limit) {
      return test_->record.send(
          report::skipped(place + " tested no index beyond 32 bits: no group that ran wrote beyond element " +
                          std::to_string(last) + " of " + std::to_string(size) +
                          ". Look for an overflow, or raise ktest::edge_groups if the last groups are idle"));
    }
    pass_check(test_, "");
    test_->record.note(place + "\n  compared only the " + std::to_string(both_.compared) + " of " +
                       support::counted(both_.counts[0], both_.noun()) +
                       " that were written: " + format::runs_text(indices));
  }

  [[nodiscard]] std::string dump(const core::number_range (&sides)[2], int line) const {
    std::string files[2];
    for (const int side : {0, 1}) {
      const core::number_range& range = sides[side];
      if (range.first == nullptr && range.count > 0) return "not dumped, since the elements are not plain data\n";
      const bool is_alike = both_.counts[0] == both_.counts[1] && range.components == both_.components[0];
      std::vector<std::size_t> shape = is_alike ? both_.shape : sizes_of(range.shape);
      if (shape.empty()) shape.push_back(range.count / range.components);
      if (range.components > 1) shape.push_back(range.components);
      files[side] = data::make_npy(range, shape);
    }
    return write_dump(test_->run.dump, dump_name(test_->self.doctest_case->m_name, line), files[0], files[1]);
  }

  running_test* test_;
  const char* site_;
  format::compared_ranges& both_;
  std::optional<data::mismatch_map> map_;
};

/// Poison of 4 or 8 bytes is so unlikely as data that in a range it always counts.
[[nodiscard]] inline unsigned range_poison_sizes(running_test* test) {
  return 4 | 8 | (test != nullptr ? test->poison.poison_sizes() : 0);
}

/// Downloads only these numbers of a buffer, and their neighbours, so that a huge one costs only what was written.
inline void download_numbers(running_test& test, core::number_range& range, const data::write_record& writes,
                             const std::vector<data::index_run>& indices, support::sparse_memory& into) {
  const std::size_t size = range.type.bytes;
  const std::size_t reach = format::shown_neighbours + range.components;
  char* const copy = into.allocate(range.count * size);
  for (const data::index_run run : indices) {
    const std::size_t first = (run.first - std::min(run.first, reach)) * size;
    const std::size_t bytes = std::min(run.end + reach, range.count) * size - first;
    read_elements(test, copy + first, range.first, first, bytes, test.where());
    test.poison.note_read(writes, copy + first, bytes, size);
  }
  range.first = copy;
}

/// For a user's type whose format is unknown. An unwritten element becomes a float's poison.
inline void convert_to_floats(core::number_range& range, data::write_record& writes,
                              const std::vector<data::index_run>& indices, support::sparse_memory& into) {
  char* const floats = into.allocate(range.count * sizeof(float));
  const std::size_t reach = format::shown_neighbours;
  for (const data::index_run run : indices) {
    for (std::size_t at = run.first - std::min(run.first, reach); at < std::min(run.end + reach, range.count); ++at) {
      const char* const element = static_cast<const char*>(range.first) + at * range.type.bytes;
      const bool is_unwritten =
          writes.is_known ? writes.lacks(at, range.type.bytes) : data::is_poison(element, range.type.bytes);
      const float value = is_unwritten ? data::same_bits<float>(data::poison * 0x10001U) : range.to_float(element);
      std::memcpy(floats + at * sizeof value, &value, sizeof value);
    }
  }
  range.first = floats;
  range.type = {core::value_kind::floating, sizeof(float)};
  writes = {};
}

inline void add_margin(running_test& test, const char* site, const format::compared_numbers& numbers,
                       const std::vector<data::index_run>& indices) {
  if (!margin_table::has_margin(numbers.allowed) || indices.empty() || indices[0].end == 0) return;
  const auto at = [&](int side, std::size_t index) { return data::element_of(numbers.both.sides[side], index); };
  data::peak worst{0, indices[0].first};
  for (const data::index_run run : indices) data::find_most_used(numbers.both, run, numbers.allowed, worst);
  test.margins.add(site, at(0, worst.index), at(1, worst.index), numbers.allowed, numbers.place(worst.index));
}

inline void check_range(running_test* test, const char* site, const core::number_range& actual,
                        const core::number_range& expected, const core::tolerance& given) {
  if (!data::makes_sense(given)) return fail_check(test, format::invalid_tolerance(site, given));
  format::compared_numbers numbers;
  core::number_range(&sides)[2] = numbers.both.sides;
  data::write_record(&writes)[2] = numbers.both.unwritten.sides;
  for (const int side : {0, 1}) {
    const core::number_range& range = sides[side] = side == 0 ? actual : expected;
    numbers.counts[side] = range.count;
    numbers.components[side] = range.components;
  }
  range_check check(test, site, numbers);
  if (!check.begin(actual.shape, expected.shape)) return;

  const core::failure at = failure_at_site(site, "");
  for (const int side : {0, 1}) {
    const core::number_range& range = sides[side];
    const std::size_t bytes = range.count * range.type.bytes;
    if (range.is_buffer) prepare_read(*test, range.first, 0, 0, {at.file.c_str(), at.line});
    if (test != nullptr)
      writes[side] = range.is_buffer ? find_writes(*test, range.first, bytes) : test->poison.find(range.first, bytes);
    check.leave_out(writes[side], range.type.bytes);
  }
  support::sparse_memory downloads[2];
  support::sparse_memory floats[2];
  const bool is_partial = writes[0].is_partial || writes[1].is_partial;
  for (const int side : {0, 1}) {
    // Where the lengths differ, --dump still needs all of each side.
    const std::vector<data::index_run> needed = is_partial ? check.indices : decltype(needed){{0, sides[side].count}};
    if (sides[side].is_buffer) download_numbers(*test, sides[side], writes[side], needed, downloads[side]);
    if (sides[side].to_float != nullptr) convert_to_floats(sides[side], writes[side], needed, floats[side]);
  }
  numbers.both.unwritten.poison_sizes = range_poison_sizes(test);
  numbers.allowed = data::tolerance_for(sides[0].type, given);

  for (const data::index_run run : check.indices)
    data::find_mismatches(numbers.both, run, numbers.allowed, check.found);
  if (test != nullptr && test->run.shows_margins) add_margin(*test, site, numbers, check.indices);
  if (!check.end(sides) || test == nullptr || numbers.compared == 0) return;
  for (const data::index_run run : check.indices) {
    for (std::size_t index = run.first; index < run.end; ++index) {
      if (!data::is_nan(data::element_of(sides[0], index))) return;
    }
  }
  note_only_nans(*test, site);
}

inline void check_objects(running_test* test, const char* site, const core::object_range& actual,
                          const core::object_range& expected, bool (*are_equal)(const void*, const void*)) {
  format::compared_objects objects;
  core::number_range as_bytes[2];
  for (const int side : {0, 1}) {
    const core::object_range& range = objects.sides[side] = side == 0 ? actual : expected;
    objects.counts[side] = range.count;
    objects.components[side] = 1;
    as_bytes[side] = {{core::value_kind::bytes, static_cast<unsigned>(range.bytes)},
                      range.is_plain ? range.first : nullptr,
                      range.count,
                      1,
                      false,
                      range.shape};
  }
  range_check check(test, site, objects);
  if (!check.begin(actual.shape, expected.shape)) return;
  for (int side = 0; test != nullptr && side < 2; ++side) {
    const core::object_range& range = objects.sides[side];
    objects.unwritten.sides[side] = test->poison.find(range.first, range.count * range.bytes);
    check.leave_out(objects.unwritten.sides[side], range.bytes);
  }
  for (const data::index_run run : check.indices) {
    for (std::size_t index = run.first; index < run.end; ++index) {
      const bool is_unwritten = objects.is_unwritten(0, index) || objects.is_unwritten(1, index);
      if (is_unwritten || !are_equal(objects.at(0, index), objects.at(1, index))) check.found.add(index, is_unwritten);
    }
  }
  check.end(as_bytes);
}

}  // namespace ktest::detail::runner::execution
