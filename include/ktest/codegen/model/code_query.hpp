// A request for a subject's code in one view, and its result. The code that knows a vendor and its tools answers the
// query; the code that checks the result knows neither.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <ktest/codegen/model/architectures.hpp>
#include <ktest/codegen/model/verdict.hpp>
#include <ktest/codegen/model/views.hpp>
#include <ktest/support/tables.hpp>

namespace ktest::detail::codegen {
inline namespace model {

struct code_query {
  enum class purpose { check, show, assemble };  // assemble: a device test, which needs no text

  code_query(view wanted, purpose reason) : looked_at(wanted), wanted_for(reason) {}
  virtual ~code_query() = default;

  /// Whether the code for this architecture is wanted.
  [[nodiscard]] virtual bool applies(architecture /*target*/) const { return true; }

  view looked_at;
  purpose wanted_for;
};

/// The resources of one kernel, with its callees. A figure that is not known is empty.
struct kernel_resources {
  std::string name;
  std::optional<long long> registers{};
  std::optional<long long> spill_store_bytes{};
  std::optional<long long> spill_load_bytes{};
  std::optional<long long> stack_bytes{};
  std::optional<long long> shared_bytes{};
  std::function<double(int block_size, long long dynamic_shared_bytes)> occupancy{};
  bool stack_is_unbounded = false;
  // A figure that omits callees can exceed a budget, but cannot prove that it is met.
  bool stack_may_be_more = false;
  bool spills_may_be_more = false;
  bool does_nothing = false;
  std::string why_unknown{};
  std::string further_lines{};  // "label: number\n" for each figure that has no budget
  int warp_size = 32;
  std::string performance_warnings{};  // of ptxas, a line each
  std::string why_warnings_unknown = "ptxas has not assembled it, since it has no PTX";
};

/// The code of one kernel, or of one whole source, for one architecture.
struct code_listing {
  std::string name;
  architecture target;
  std::string text{};                                // for every view but resources
  support::stable_list<kernel_resources> kernels{};  // for view::resources
  bool does_nothing = false;
  std::string text_without_errors{};  // for view::errors: the warnings, and the names of the files that have errors
};

/// A failure that concerns one kernel or source on one architecture.
struct listing_error {
  std::string name;
  architecture target;
  std::string heading;
  std::string detail;
};

struct query_result {
  support::stable_list<code_listing> listings{};
  support::stable_list<listing_error> errors{};
  std::vector<std::string> notes{};
  architecture_set architectures{};  // all that the subject is compiled for
  architecture_set assembled_for{};  // by ktest
  std::string skip_reason{};         // why some of the code is missing from the result
  std::string why_not_assembled{};

  /// Does the work for one listing. If that fails or is skipped, the others are still made.
  template <class Work>
  void attempt(const std::string& name, architecture target, const Work& work) {
    try {
      work();
    } catch (const failed& error) {
      errors.add({name, target, error.what(), error.detail});
    } catch (const skipped& reason) {
      if (skip_reason.empty()) skip_reason = reason.what();
    }
  }

  void note_older_ptx(architecture target, architecture written_for) {
    notes.push_back(target.name() + " is assembled from the PTX for " + written_for.name() +
                    ", so it runs the code for that");
  }

  void note_unknown_callee(const std::string& caller) {
    notes.push_back(
        caller +
        " calls through a pointer or in another way that ktest cannot follow, and that callee was not checked");
  }
};

}  // namespace model
}  // namespace ktest::detail::codegen
