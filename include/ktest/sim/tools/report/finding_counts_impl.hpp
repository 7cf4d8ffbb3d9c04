// Defines the member functions of `pending_findings` and `finding_counts`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <ktest/sim/tools/report/finding_counts.hpp>
#include <ktest/sim/tools/report/known_findings.hpp>
#include <ktest/sim/tools/report/operations.hpp>
#include <ktest/sim/tools/report/source_places.hpp>
#include <ktest/sim/tools/report/suppressions.hpp>

namespace ktest::detail::sim::tools::report {

pending_findings::pending_findings() = default;
pending_findings::~pending_findings() = default;

[[nodiscard]] inline std::uint64_t key_of(finding_kind kind, std::uint32_t first, std::uint32_t second) {
  return static_cast<std::uint64_t>(kind) << 60 | std::uint64_t{first} << 30 | second;
}

bool pending_findings::is_first(finding_kind kind, std::uint32_t first, std::uint32_t second) {
  std::uint32_t& number = indices_[key_of(kind, first, second)];
  if (number != 0) {
    ++found_[number - 1].count;
    return false;
  }
  number = static_cast<std::uint32_t>(found_.size() + 1);
  return true;
}

void pending_findings::add(const finding& found) { found_.push_back(found); }

finding* pending_findings::find(finding_kind kind, std::uint32_t first, std::uint32_t second) {
  const auto known = indices_.find(key_of(kind, first, second));
  return known != indices_.end() ? &found_[known->second - 1] : nullptr;
}

void pending_findings::move_to(pending_findings& other, bool is_strict) {
  if (found_.empty()) return;
  for (const finding& each : take()) {
    if (is_strict || !is_known_to_be_harmless(each)) other.add(each);
  }
}

std::vector<finding> pending_findings::take() {
  if (!indices_.empty()) indices_.clear();
  return std::move(found_);
}

[[nodiscard]] inline std::string times_text(std::uint64_t count) {
  return count == 1 ? "once" : std::to_string(count) + " times";
}

/// The findings of one launch that have the same identity, and the same suppression or none.
struct merged_finding {
  source_places places;
  suppression* hidden_by;
  finding all;  // the first, with the count and the advice of all
};

/// In the order of their first occurrences.
[[nodiscard]] inline std::vector<merged_finding> merge(const std::vector<finding>& all,
                                                       std::vector<suppression>& ignored,
                                                       const library_patterns& libraries) {
  std::vector<merged_finding> merged;
  for (const finding& found : all) {
    source_places places = found.accesses.empty() ? source_places{} : places_of(found.accesses, libraries);
    for (const operation_side& each : found.operations) places.identity += host_line_text(each.queued_at);
    const bool is_within_kernel =
        !found.accesses.empty() && found.operations.empty() && found.kind != finding_kind::leak;
    places.identity += is_within_kernel ? core::name_of(found.kind) : word(found).heading;
    suppression* hidden_by = nullptr;
    for (suppression& each : ignored) {
      if (hidden_by == nullptr && !found.follows_from_left_out_blocks && each.covers(found)) hidden_by = &each;
    }
    std::size_t index = 0;
    while (index < merged.size() &&
           (merged[index].hidden_by != hidden_by || merged[index].places.identity != places.identity))
      ++index;
    if (index == merged.size()) {
      merged.push_back({places, hidden_by, found});
      continue;
    }
    merged[index].all.count += found.count;
    merged[index].all.advice |= found.advice;
  }
  return merged;
}

std::vector<counted_message> finding_counts::add(const std::vector<finding>& all, std::vector<suppression>& ignored,
                                                 const library_patterns& libraries) {
  std::vector<counted_message> messages;
  for (const auto& [places, hidden_by, found] : merge(all, ignored, libraries)) {
    if (hidden_by != nullptr) {
      ++hidden_by->hidden;
      continue;
    }
    message text = word(found);
    entry& known = entries_[places.identity];
    known.has_come_again = known.total != 0;
    if (!known.has_come_again) {
      std::string heading = text.heading + (places.heading.empty() ? "" : " (" + places.heading + ")");
      for (const auto& [identity, other] : entries_) {
        if (other.heading == heading && !places.caller.empty()) heading += ", through " + places.caller;
      }
      known.heading = heading;
    }
    known.total += found.count;
    text.heading = known.heading;
    text.detail += "found " + times_text(found.count) + (found.count > 1 ? " in one launch\n" : "\n");
    messages.push_back({text, !known.has_come_again});
  }
  return messages;
}

std::vector<std::string> finding_counts::totals() const {
  std::vector<std::string> lines;
  for (const auto& [identity, each] : entries_) {
    if (each.has_come_again) lines.push_back("found " + times_text(each.total) + " in all: " + each.heading);
  }
  return lines;
}

}  // namespace ktest::detail::sim::tools::report
