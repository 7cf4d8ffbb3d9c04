// For --show=margins: how much of its tolerance each check on the host has used.
#pragma once

#include <algorithm>
#include <mutex>
#include <string>
#include <vector>

#include <ktest/data/mismatches.hpp>
#include <ktest/runner/format/failures.hpp>
#include <ktest/runner/format/place_text.hpp>

namespace ktest::detail::runner::execution {

class margin_table {
 public:
  [[nodiscard]] static bool has_margin(const core::tolerance& allowed) {
    return allowed.amount > 0 || allowed.relative > 0;
  }

  /// Keeps the worst pair of each check. `place` is that of an element, or empty.
  void add(const char* site, core::number actual, core::number expected, const core::tolerance& allowed,
           const std::string& place = "") {
    if (!has_margin(allowed)) return;
    const double used = data::tolerance_used(actual, expected, allowed);
    const std::lock_guard lock(mutex_);
    auto known = std::find_if(checks_.begin(), checks_.end(), [&](const margin& each) { return each.site == site; });
    if (known == checks_.end()) known = checks_.insert(known, {site, 0, ""});
    if (used > known->used)
      *known = {site, used,
                (place.empty() ? "" : " at " + place) + ": " + format::distance_text(actual, expected, allowed)};
  }

  [[nodiscard]] std::string text() {
    const std::lock_guard lock(mutex_);
    std::string lines;
    for (const margin& each : checks_) {
      const core::failure at = format::failure_at_site(each.site, "");
      lines += format::place_text({at.file.c_str(), at.line}) + ": " + at.heading + "\n  used " +
               support::fixed_text(100 * each.used, 1) + "% of its tolerance" + each.worst + "\n";
    }
    return lines;
  }

 private:
  struct margin {
    const char* site;
    double used;
    std::string worst;
  };

  std::mutex mutex_;
  std::vector<margin> checks_;
};

}  // namespace ktest::detail::runner::execution
