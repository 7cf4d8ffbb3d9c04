// Sets of indices, against plain vectors of flags, on seeded random input.
#include <doctest/doctest.h>

#include <cstddef>
#include <random>
#include <vector>

#include <ktest/data/mismatch_map.hpp>
#include <ktest/runner/format/map_text.hpp>

namespace {

using namespace ktest::detail;
using flags = std::vector<bool>;

flags random_flags(std::mt19937& random, std::size_t count) {
  flags all(count);
  for (std::size_t at = 1; at < count; ++at) all[at] = random() % 5 == 0 ? !all[at - 1] : bool(all[at - 1]);
  return all;
}

std::vector<data::index_run> runs_of(const flags& all) {
  std::vector<data::index_run> runs;
  for (std::size_t at = 0; at < all.size(); ++at) {
    if (all[at] && (at == 0 || !all[at - 1])) runs.push_back({at, at});
    if (all[at]) ++runs.back().end;
  }
  return runs;
}

std::vector<std::size_t> ends_of(const std::vector<data::index_run>& runs) {
  std::vector<std::size_t> ends;
  for (const data::index_run run : runs) ends.insert(ends.end(), {run.first, run.end});
  return ends;
}

TEST_CASE("an element is left out if any of its bytes is") {
  std::mt19937 random(1);
  for (int round = 0; round < 500; ++round) {
    const std::size_t size = 1 + random() % 4;
    const flags unwritten = random_flags(random, 40 * size);
    const flags wanted = random_flags(random, 40);
    flags kept = wanted;
    for (std::size_t byte = 0; byte < unwritten.size(); ++byte) {
      if (unwritten[byte]) kept[byte / size] = false;
    }
    const data::write_record writes{true, true, runs_of(unwritten)};
    REQUIRE(ends_of(writes.without_left_out(runs_of(wanted), size)) == ends_of(runs_of(kept)));
  }
}

TEST_CASE("a map knows the wrong indices of each axis") {
  std::mt19937 random(2);
  for (int round = 0; round < 200; ++round) {
    data::mismatch_map map({3, 20, 70});
    flags wrong[] = {flags(3), flags(20), flags(70)};
    for (std::size_t index = random() % 200; index < std::size_t{3} * 20 * 70; index += 1 + random() % 200) {
      map.add(index);
      wrong[0][index / 1400] = wrong[1][index / 70 % 20] = wrong[2][index % 70] = true;
    }
    for (std::size_t axis = 0; axis < 3; ++axis) REQUIRE(ends_of(map.on_axis(axis)) == ends_of(runs_of(wrong[axis])));
  }
}

TEST_CASE("runs at equal distances are written as a series") {
  using runner::format::runs_text;
  CHECK(runs_text({{0, 4}, {9, 10}}) == "0-3, 9");
  CHECK(runs_text({{3, 4}, {7, 8}, {11, 12}, {20, 22}}) == "3 to 11 in steps of 4, 20-21");
  CHECK(runs_text({{0, 2}, {4, 6}, {8, 9}}) == "0-1, 4-5, 8");
  std::vector<data::index_run> squares;
  for (std::size_t each = 2; each < 20; ++each) squares.push_back({each * each, each * each + 1});
  CHECK(runs_text(squares) == "4, 9, 16, 25, 36, 49, 64, 81 and more, up to 361");
}

}  // namespace
