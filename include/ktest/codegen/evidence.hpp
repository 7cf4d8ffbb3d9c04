// What a subject yields through one view. Whoever knows the vendor and the tools gathers it; the judgement, which
// knows neither, holds it against the expectations.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <ktest/binary/common/architecture.hpp>
#include <ktest/codegen/model/settings.hpp>
#include <ktest/codegen/model/verdict.hpp>
#include <ktest/codegen/views.hpp>

namespace ktest::detail::codegen {

struct inquiry {
  enum class purpose { check, show, assemble };  // the last for a device test, which wants no text

  view looked_at;
  purpose wanted_for;
  std::function<bool(binary::architecture)> applies;
};

/// Of one kernel with its callees. What cannot be told is left empty.
struct kernel_resources {
  std::string name;
  std::optional<long long> registers{};
  std::optional<long long> spill_store_bytes{};
  std::optional<long long> spill_load_bytes{};
  std::optional<long long> stack_bytes{};
  std::optional<long long> shared_bytes{};
  std::function<double(int group_size)> occupancy{};
  bool stack_is_unbounded = false;
  // A figure that leaves out callees can break a budget, but not keep one.
  bool stack_may_be_more = false;
  bool spills_may_be_more = false;
  bool does_nothing = false;
  std::string why_unknown{};
  std::vector<std::pair<std::string, long long>> further{};  // shown, but under no budget
  int warp_size = 32;
};

/// One kernel, or one whole source, on one architecture.
struct specimen {
  std::string name;
  binary::architecture target;
  std::string text{};                       // of every view but resources
  std::vector<kernel_resources> kernels{};  // view::resources
  bool does_nothing = false;
  std::string beside_errors{};  // view::errors: the warnings, and the names of the files
};

struct fault {
  std::string name;
  binary::architecture target;
  std::string heading;
  std::string detail;
};

struct evidence {
  std::vector<specimen> specimens{};
  std::vector<fault> faults{};
  std::set<std::string> notes{};
  std::set<binary::architecture> present{};        // all that the subject is compiled for
  std::set<binary::architecture> assembled_for{};  // by this program's own doing
  std::string obstacle{};                          // why a part could not be looked at
  std::string unassembled{};                       // why PTX that could be was not assembled

  /// Does one specimen's work, whose failure or skip must not hide the others.
  template <class Work>
  void attempt(const std::string& name, binary::architecture target, const Work& work) {
    try {
      work();
    } catch (const failed& error) {
      faults.push_back({name, target, error.what(), error.detail});
    } catch (const skipped& reason) {
      if (obstacle.empty()) obstacle = reason.what();
    }
  }
};

inline constexpr const char* built_for_debugging =
    "built with -G, whose code says nothing of the optimised one (drop -G or add -dopt=on; "
    "with Meson, configure with --buildtype=debugoptimized)";

[[nodiscard]] inline std::string older_ptx_note(binary::architecture target, binary::architecture written_for) {
  return target.name() + " is assembled from the PTX for " + written_for.name() + ", so it runs the code for that";
}

}  // namespace ktest::detail::codegen
