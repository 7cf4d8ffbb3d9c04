// Bank conflicts and sectors, against a count of every byte, on seeded random accesses.
#include <doctest/doctest.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <random>
#include <set>

#include <ktest/sim/tools/counters/costs.hpp>

namespace {

using namespace ktest::detail::sim::tools::counters;

template <class Index>
warp_request request_of(unsigned bytes, lane_mask lanes, Index index_of) {
  warp_request request{{}, lanes, bytes};
  for (unsigned lane = 0; lane < 32; ++lane) request.addresses[lane] = std::uint64_t{bytes} * index_of(lane);
  return request;
}

TEST_CASE("costs are those of all the bytes that a warp touches") {
  std::mt19937 random(3);
  for (int round = 0; round < 1000; ++round) {
    const unsigned bytes = 1U << random() % 5;
    const auto range = 1 + random() % 300;
    const warp_request request =
        request_of(bytes, static_cast<lane_mask>(random() | 1), [&](unsigned) { return random() % range; });
    std::set<std::uint64_t> touched, sectors, words[4][32];
    for (const int lane : lanes_of{request.lanes}) {
      for (std::uint64_t at = request.addresses[lane]; at < request.addresses[lane] + bytes; ++at) {
        touched.insert(at);
        sectors.insert(at / 32);
        words[lane * bytes / 128][at / 4 % 32].insert(at / 4);
      }
    }
    std::size_t passes = 0, phases = 0;
    for (const auto& phase : words) {
      std::size_t most = 0;
      for (const auto& bank : phase) most = std::max(most, bank.size());
      passes += most;
      phases += most > 0 ? 1 : 0;
    }
    REQUIRE(shared_cost(request, true).actual == passes);
    REQUIRE(shared_cost(request, true).excess == passes - phases);
    REQUIRE(global_cost(request).actual == sectors.size());
    REQUIRE(global_cost(request).excess == sectors.size() - (touched.size() + 31) / 32);
  }
}

TEST_CASE("phases of wide accesses merge where neighbours share an address") {
  const auto passes = [](unsigned bytes, auto index_of) {
    return shared_cost(request_of(bytes, ~0U, index_of), false).actual;
  };
  CHECK(passes(8, [](unsigned lane) { return lane; }) == 2);
  CHECK(passes(8, [](unsigned lane) { return lane / 2; }) == 1);
  CHECK(passes(8, [](unsigned lane) { return lane % 16; }) == 2);
  CHECK(passes(16, [](unsigned) { return 0U; }) == 2);
  CHECK(passes(16, [](unsigned lane) { return lane / 4 * 2 + lane % 2; }) == 2);
}

}  // namespace
