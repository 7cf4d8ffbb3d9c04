// The planner against a referee that shares no code with it, on seeded random devices, kernels and options.
#include <doctest/doctest.h>

#include <algorithm>
#include <climits>
#include <initializer_list>
#include <random>
#include <set>
#include <string>
#include <vector>

#include <ktest/launch/plan.hpp>

namespace {

using namespace ktest::detail;
using kind = core::option::kind;
using strings = std::vector<std::string>;

/// Threads and shared memory both limit it, in steps, as on a real multiprocessor.
int residency(int warp, long long threads, std::size_t shared_bytes) {
  const long long by_threads = 2048 / ((threads + warp - 1) / warp * warp);
  const long long by_memory = 240000 / static_cast<long long>(shared_bytes + 1024);
  return static_cast<int>(std::min({32LL, by_threads, by_memory}));
}

launch::target usual_target(int warp = 32) {
  const core::device_limits device{"",    {}, 90, warp, 1024, {1024, 1024, 64}, {INT_MAX, 65535, 65535},
                                   49152, 4,  0,  true};
  return {device, {1024, 0, 90}, [warp](int threads, std::size_t bytes) { return residency(warp, threads, bytes); }};
}

bool device_accepts(const launch::target& on, const core::launch_shape& shape) {
  const auto inside = [](const core::extent& size, const core::extent& most) {
    return size.x >= 1 && size.y >= 1 && size.z >= 1 && size.x <= most.x && size.y <= most.y && size.z <= most.z;
  };
  if (!inside(shape.group, on.device.max_group) || !inside(shape.grid, on.device.max_grid)) return false;
  const long long threads = shape.group.x * shape.group.y * shape.group.z;
  if (threads > on.device.max_group_size || threads > on.kernel.max_threads) return false;
  if (shape.shared_bytes + on.kernel.static_shared_bytes > on.device.max_shared_bytes) return false;
  const long long resident =
      1LL * on.device.multiprocessors * residency(on.device.warp_size, threads, shape.shared_bytes);
  return !shape.cooperative || (on.device.cooperative && shape.grid.x * shape.grid.y * shape.grid.z <= resident);
}

class dice {
 public:
  explicit dice(unsigned seed) : engine_(seed) {}
  long long between(long long low, long long high) {
    return low + static_cast<long long>(engine_() % static_cast<unsigned long long>(high - low + 1));
  }
  bool one_in(long long count) { return between(1, count) == 1; }
  template <class T>
  T any(std::initializer_list<T> values) {
    return values.begin()[between(0, static_cast<long long>(values.size()) - 1)];
  }

 private:
  std::mt19937_64 engine_;
};

launch::target random_target(dice& roll) {
  launch::target on = usual_target(roll.any({32, 64}));
  on.device.max_group_size = roll.any({1, 20, 64, 200, 1024, 1024});
  on.device.max_group = {roll.any({16, 100, 1024, 1024}), roll.any({1, 8, 1024}), roll.any({1, 4, 64})};
  on.device.max_grid = {roll.any({100, 65535, INT_MAX}), roll.any({3, 65535}), roll.any({3, 65535})};
  on.device.max_shared_bytes = roll.any({4096U, 49152U, 232448U});
  on.device.multiprocessors = roll.any({1, 4, 132});
  on.device.cooperative = !roll.one_in(8);
  on.kernel.max_threads = roll.one_in(2) ? 1024 : static_cast<int>(roll.between(1, 1024));
  on.kernel.static_shared_bytes = roll.any({0U, 0U, 1000U, 5000U});
  return on;
}

core::extent random_extent(dice& roll, long long most) {
  return roll.one_in(2) ? core::extent{roll.between(1, most)}
                        : core::extent{roll.between(1, 40), roll.between(1, 12), roll.between(1, 5)};
}

launch::request random_request(dice& roll) {
  std::vector<core::option> options;
  for (long long count = roll.one_in(2) ? 0 : roll.between(1, 3); count > 0; --count) {
    options.push_back({roll.any({kind::group, kind::family}), random_extent(roll, 1200),
                       static_cast<core::group_family>(roll.between(0, 3))});
  }
  if (roll.one_in(3)) options.push_back({roll.any({kind::grid, kind::cover_axes}), random_extent(roll, 300)});
  if (roll.one_in(3)) options.push_back({kind::cover, {roll.any({0, 1, 1000, 4097, 1 << 20})}});
  if (roll.one_in(3)) options.push_back({kind::shared_bytes, {roll.between(0, 60000)}});
  if (roll.one_in(3)) options.push_back({kind::shared_per_thread, {roll.between(1, 600)}});
  if (roll.one_in(3)) options.push_back({kind::cooperative});
  return launch::make_request(options);
}

template <class Property>
void for_random_plans(Property property) {
  for (unsigned seed = 0; seed < 3000; ++seed) {
    CAPTURE(seed);
    dice roll(seed);
    const launch::target on = random_target(roll);
    const launch::request wanted = random_request(roll);
    property(on, wanted, launch::make_plan(on, wanted, {}));
  }
}

strings groups_of(const launch::plan& plan) {
  strings groups;
  for (const core::launch_shape& shape : plan.shapes) groups.push_back(launch::extent_text(shape.group));
  return groups;
}

strings planned(const launch::target& on, const std::vector<core::option>& options,
                const std::vector<core::extent>& chosen = {}) {
  return groups_of(launch::make_plan(on, launch::make_request(options), chosen));
}

core::option family(core::group_family which) { return {kind::family, {}, which}; }

}  // namespace

TEST_CASE("nothing that is planned is ever refused, or planned twice") {
  int shapes = 0;
  int cooperative = 0;
  for_random_plans([&](const launch::target& on, const launch::request&, const launch::plan& plan) {
    for (const core::launch_shape& shape : plan.shapes) {
      REQUIRE(device_accepts(on, shape));
      ++shapes;
      cooperative += shape.cooperative ? 1 : 0;
    }
    const strings groups = groups_of(plan);
    REQUIRE(std::set(groups.begin(), groups.end()).size() == groups.size());
  });
  CHECK(shapes > 5000);
  CHECK(cooperative > 1000);
}

TEST_CASE("a size that is named is planned if it fits, and otherwise omitted with a reason") {
  int omitted = 0;
  for_random_plans([&](const launch::target& on, const launch::request& wanted, const launch::plan& plan) {
    REQUIRE((!plan.shapes.empty() || !plan.omitted.empty()));
    const strings groups = groups_of(plan);
    for (const core::option& asked : wanted.groups) {
      if (asked.what != kind::group) continue;
      const bool fits = device_accepts(on, launch::shape_for(wanted, asked.size));
      const auto is_explained = [&](const launch::omission& each) {
        return launch::same(each.group, asked.size) && !each.reason.empty();
      };
      REQUIRE(std::count(groups.begin(), groups.end(), launch::extent_text(asked.size)) == (fits ? 1 : 0));
      REQUIRE(std::any_of(plan.omitted.begin(), plan.omitted.end(), is_explained) == !fits);
      omitted += fits ? 0 : 1;
    }
  });
  CHECK(omitted > 300);
}

TEST_CASE("the default sizes reach the largest group that the device would accept") {
  for_random_plans([](const launch::target& on, const launch::request& wanted, const launch::plan& plan) {
    if (!wanted.groups.empty()) return;
    long long largest = 1024;
    while (largest > 0 && !device_accepts(on, launch::shape_for(wanted, {largest}))) --largest;
    REQUIRE((plan.shapes.empty() ? 0 : plan.shapes.back().group.x) == largest);
  });
}

TEST_CASE("a cover has enough groups and none to spare, and shared memory follows the threads") {
  const auto covers = [](long long groups, long long each, long long threads) {
    return groups >= 1 && groups * each >= threads && (groups == 1 || (groups - 1) * each < threads);
  };
  for_random_plans([&](const launch::target&, const launch::request& wanted, const launch::plan& plan) {
    for (const auto& [grid, group, shared_bytes, cooperative, cluster] : plan.shapes) {
      const long long threads = group.x * group.y * group.z;
      const core::extent& asked = wanted.grid.size;
      bool right = launch::same(grid, asked);
      if (wanted.grid.what == kind::cover) right = covers(grid.x * grid.y * grid.z, threads, asked.x);
      if (wanted.grid.what == kind::cover_axes) {
        right =
            covers(grid.x, group.x, asked.x) && covers(grid.y, group.y, asked.y) && covers(grid.z, group.z, asked.z);
      }
      REQUIRE(right);
      REQUIRE(static_cast<long long>(shared_bytes) == wanted.shared_bytes + wanted.shared_per_thread * threads);
    }
  });
}

TEST_CASE("every member of a family is one that --group-size may replay") {
  for_random_plans([](const launch::target& on, const launch::request& wanted, const launch::plan& plan) {
    for (const core::launch_shape& shape : plan.shapes) {
      REQUIRE(groups_of(launch::make_plan(on, wanted, {shape.group})) == strings{launch::extent_text(shape.group)});
    }
  });
}

TEST_CASE("the default sizes follow the warp") {
  CHECK(planned(usual_target(32), {}) ==
        strings{"1", "2", "7", "31", "32", "33", "48", "64", "96", "128", "256", "1023", "1024"});
  CHECK(planned(usual_target(64), {}) ==
        strings{"1", "2", "7", "63", "64", "65", "96", "128", "192", "256", "1023", "1024"});
}

TEST_CASE("families stop at the kernel's limit") {
  launch::target on = usual_target();
  on.kernel.max_threads = 100;
  CHECK(planned(on, {family(core::group_family::pow2)}) == strings{"1", "2", "4", "8", "16", "32", "64"});
  CHECK(planned(on, {family(core::group_family::whole_warps)}) == strings{"32", "64", "96"});
  CHECK(planned(on, {family(core::group_family::shapes_2d)}) ==
        strings{"1x2", "2x2", "3x5", "8x4", "8x8", "32x2", "33x3", "1x100", "32x3"});
  CHECK(planned(on, {family(core::group_family::shapes_3d)}) == strings{"1x1x2", "2x2x2", "3x5x2", "4x4x4", "1x1x64"});
}

TEST_CASE("a size from the command line never takes a test outside those that it names") {
  const std::vector<core::extent> chosen{{48}, {64}, {8, 8}};
  CHECK(planned(usual_target(), {}, chosen) == strings{"48", "64", "8x8"});
  CHECK(planned(usual_target(), {family(core::group_family::pow2)}, chosen) == strings{"64"});
  CHECK(planned(usual_target(), {{kind::group, {48}}, family(core::group_family::shapes_2d)}, chosen) ==
        strings{"48", "8x8"});
}

TEST_CASE("sizes too large for any integer are omitted, and do not wrap around") {
  CHECK(planned(usual_target(), {{kind::group, {1LL << 32, 1LL << 32, 1}}, {kind::cover, {LLONG_MAX}}}).empty());
  CHECK(planned(usual_target(), {{kind::group, {4}}, {kind::shared_per_thread, {1LL << 62}}}).empty());
  CHECK(planned(usual_target(), {{kind::grid, {(1LL << 32) + 1}}}).empty());
}
