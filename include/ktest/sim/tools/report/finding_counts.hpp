// Makes one finding of all that agree in their kind and their source lines, and counts them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <ktest/sim/finding.hpp>
#include <ktest/sim/tools/report/suppressions.hpp>
#include <ktest/sim/tools/report/wording.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::sim::tools::report {

/// The same whichever access came first, and in every instance of a template.
[[nodiscard]] inline std::string identity_of(const finding& found) {
  if (found.sites.empty()) return found.heading();
  std::vector<std::string> places;
  places.reserve(found.sites.size());
  for (const site& each : found.sites) {
    const bool needs_function = each.file.empty() && !each.functions.empty();
    places.push_back((needs_function ? each.functions.front() : each.file) + ":" + std::to_string(each.line));
  }
  std::sort(places.begin(), places.end());
  return std::string(name_of(found.kind)) + "\n" + support::join(places, "\n");
}

/// " (sum.cu:7 and sum.cu:9)", by which a heading differs from those of other places.
[[nodiscard]] inline std::string places_text(const finding& found) {
  std::vector<std::string> places;
  for (const site& each : found.sites) {
    const std::string file = each.file.empty() ? "PTX statement " : each.file.substr(each.file.rfind('/') + 1) + ":";
    const std::string place = file + std::to_string(each.line);
    if (places.empty() || places.back() != place) places.push_back(place);
  }
  return places.empty() ? "" : " (" + support::join(places, " and ") + ")";
}

[[nodiscard]] inline std::string times_text(std::uint64_t count) {
  return count == 1 ? "once" : std::to_string(count) + " times";
}

/// In the order in which they were first met.
[[nodiscard]] inline std::vector<finding> merged(std::vector<finding> all) {
  std::vector<finding> result;
  std::map<std::string, std::size_t> index_of;
  for (finding& each : all) {
    const auto [entry, is_new] = index_of.try_emplace(identity_of(each), result.size());
    if (is_new) {
      result.push_back(std::move(each));
    } else {
      result[entry->second].count += each.count;
    }
  }
  return result;
}

struct counted_message : message {
  bool is_new;  // no earlier launch had it
};

/// What has been found so far, from one launch to the next.
class finding_counts {
 public:
  /// Takes the findings of one launch, drops those that are suppressed, and words the rest. A finding keeps the
  /// heading that it had the first time.
  [[nodiscard]] std::vector<counted_message> add(std::vector<finding> all, std::vector<suppression>& ignored) {
    const auto is_suppressed = [&](const finding& found) {
      for (suppression& each : ignored) {
        if (!each.covers(found)) continue;
        ++each.hidden;
        return true;
      }
      return false;
    };
    all.erase(std::remove_if(all.begin(), all.end(), is_suppressed), all.end());
    std::vector<counted_message> messages;
    for (const finding& found : merged(std::move(all))) {
      message text = word(found);
      text.detail += "found " + times_text(found.count) + (found.count > 1 ? " in one launch\n" : "\n");
      const auto [known, is_new] = entries_.try_emplace(identity_of(found), entry{text.heading + places_text(found)});
      text.heading = known->second.heading;
      known->second.total += found.count;
      known->second.has_come_again = !is_new;
      messages.push_back({text, is_new});
    }
    return messages;
  }

  /// A line for each finding that came in more than one launch.
  [[nodiscard]] std::vector<std::string> totals() const {
    std::vector<std::string> lines;
    for (const auto& [identity, each] : entries_) {
      if (each.has_come_again) lines.push_back("found " + times_text(each.total) + " in all: " + each.heading);
    }
    return lines;
  }

 private:
  struct entry {
    std::string heading;
    std::uint64_t total = 0;
    bool has_come_again = false;
  };

  std::map<std::string, entry> entries_;
};

}  // namespace ktest::detail::sim::tools::report
