// Defines the member functions of `pending_findings` and `finding_counts`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <ktest/sim/tools/report/finding_counts.hpp>
#include <ktest/sim/tools/report/operations.hpp>
#include <ktest/sim/tools/report/suppressions.hpp>

namespace ktest::detail::sim::tools::report {

pending_findings::pending_findings() = default;
pending_findings::~pending_findings() = default;

bool pending_findings::is_first(finding_kind kind, std::uint32_t first, std::uint32_t second) {
  std::uint32_t& number = indices_[static_cast<std::uint64_t>(kind) << 60 | std::uint64_t{first} << 30 | second];
  if (number != 0) {
    ++found_[number - 1].count;
    return false;
  }
  number = static_cast<std::uint32_t>(found_.size() + 1);
  return true;
}

void pending_findings::add(const finding& found) { found_.push_back(found); }

void pending_findings::move_to(pending_findings& other) {
  if (found_.empty()) return;
  for (const finding& each : take()) other.add(each);
}

std::vector<finding> pending_findings::take() {
  if (!indices_.empty()) indices_.clear();
  return std::move(found_);
}

/// The same whichever of two accesses came first, and in every instance of a template.
[[nodiscard]] inline std::string identity_of(const finding& found) {
  if (found.accesses.empty()) return word(found).heading;
  std::string places;
  for (const thread_action& each : found.accesses) {
    const source_place place = place_of(each.where);
    const std::string text = "\n" + (place.file.empty() ? each.where.entries.front().function : place.file) + ":" +
                             std::to_string(place.line);
    places.insert(text < places ? 0 : places.size(), text);
  }
  for (const operation_side& each : found.operations) places += host_line_text(each.queued_at);
  const bool is_within_kernel = found.operations.empty() && found.kind != finding_kind::leak;
  return (is_within_kernel ? core::name_of(found.kind) : word(found).heading) + places;
}

/// " (sum.cu:7 and sum.cu:9)", which tells a heading apart from those of other places.
[[nodiscard]] inline std::string places_text(const finding& found) {
  std::string text;
  for (const thread_action& each : found.accesses) {
    const auto [file, line] = place_of(each.where);
    if (file.empty() && each.where.statement.empty()) continue;  // the host has no PTX
    const std::string place =
        (file.empty() ? "PTX statement " : file.substr(file.rfind('/') + 1) + ":") + std::to_string(line);
    if (text != place) text += (text.empty() ? "" : " and ") + place;
  }
  return text.empty() ? "" : " (" + text + ")";
}

[[nodiscard]] inline std::string times_text(std::uint64_t count) {
  return count == 1 ? "once" : std::to_string(count) + " times";
}

/// The findings of one launch that have the same identity, and the same suppression or none.
struct merged_finding {
  std::string identity;
  suppression* hidden_by;
  const finding* first;
  std::uint64_t count;
};

/// In the order of their first occurrences.
[[nodiscard]] inline std::vector<merged_finding> merge(const std::vector<finding>& all,
                                                       std::vector<suppression>& ignored) {
  std::vector<merged_finding> merged;
  for (const finding& found : all) {
    merged_finding next{identity_of(found), nullptr, &found, 0};
    for (suppression& each : ignored) {
      if (next.hidden_by == nullptr && each.covers(found)) next.hidden_by = &each;
    }
    std::size_t index = 0;
    while (index < merged.size() &&
           (merged[index].hidden_by != next.hidden_by || merged[index].identity != next.identity))
      ++index;
    if (index == merged.size()) merged.push_back(next);
    merged[index].count += found.count;
  }
  return merged;
}

std::vector<counted_message> finding_counts::add(const std::vector<finding>& all, std::vector<suppression>& ignored) {
  std::vector<counted_message> messages;
  for (const auto& [identity, hidden_by, found, count] : merge(all, ignored)) {
    if (hidden_by != nullptr) {
      ++hidden_by->hidden;
      continue;
    }
    message text = word(*found);
    entry& known = entries_[identity];
    known.has_come_again = known.total != 0;
    if (!known.has_come_again) known.heading = text.heading + places_text(*found);
    known.total += count;
    text.heading = known.heading;
    text.detail += "found " + times_text(count) + (count > 1 ? " in one launch\n" : "\n");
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
