// Counts findings, so that each bug is reported once. finding_counts_impl.hpp has the definitions.
//
// Within a launch a tool counts repetitions by the instructions involved, which is cheap. Afterwards findings with the
// same kind and source lines are merged, so that an unrolled loop or the instances of a template give one report.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include <ktest/sim/tools/report/wording.hpp>

namespace ktest::detail::sim::tools::report {

struct suppression;

/// The findings of one launch, or of the host's copies, that have not been handed over yet.
class pending_findings {
 public:
  pending_findings();
  ~pending_findings();

  /// Counts one more occurrence. The numbers, each below 2^30, identify the finding within its kind. If it is the first
  /// occurrence this returns true, and the caller must `add` the finding.
  [[nodiscard]] bool is_first(finding_kind kind, std::uint32_t first, std::uint32_t second);
  void add(const finding& found);
  /// The finding that `is_first` has counted under these numbers, or null if it has been handed over.
  [[nodiscard]] finding* find(finding_kind kind, std::uint32_t first, std::uint32_t second);
  [[nodiscard]] std::vector<finding>& all() { return found_; }
  /// Unless `is_strict`, it leaves out those that known_findings.hpp lists.
  void move_to(pending_findings& other, bool is_strict);
  [[nodiscard]] std::vector<finding> take();

 private:
  std::vector<finding> found_;
  std::unordered_map<std::uint64_t, std::uint32_t> indices_;
};

struct counted_message : message {
  bool is_new;  // no earlier launch had it
};

/// What has been found so far, from one launch to the next.
class finding_counts {
 public:
  /// Takes the findings of one launch, drops those that are suppressed, merges the rest and words them. A finding keeps
  /// the heading that it had the first time.
  [[nodiscard]] std::vector<counted_message> add(const std::vector<finding>& all, std::vector<suppression>& ignored,
                                                 const library_patterns& libraries);

  /// A line for each finding that came in more than one launch.
  [[nodiscard]] std::vector<std::string> totals() const;

 private:
  struct entry {
    std::string heading;
    std::uint64_t total = 0;
    bool has_come_again = false;
  };

  std::map<std::string, entry> entries_;  // by identity
};

}  // namespace ktest::detail::sim::tools::report
