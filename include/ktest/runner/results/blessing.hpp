// What --bless makes of a test's snapshots, and of its result.
#pragma once

#include <string>
#include <vector>

#include <ktest/codegen/codegen.hpp>
#include <ktest/runner/results/result_builder.hpp>

namespace ktest::detail::runner {

/// A snapshot that stays has been checked. One that is written has not, so it alone passes no test.
inline void bless(result_builder& result, const std::string& test, codegen::snapshot_writer& writer) {
  using outcome = codegen::snapshot_writer::outcome;
  const std::vector<core::listing> snapshots = result.take_blessings();
  if (result.has_failed()) return;  // its worker may have died between two of them
  for (const auto& [path, text] : snapshots) {
    try {
      const outcome done = writer.bless(path, text, test);
      done == outcome::unchanged ? result.checked()
                                 : result.noted((done == outcome::created ? "wrote " : "rewrote ") + path);
      result.assembled();
    } catch (const codegen::failed& error) {
      result.ended_badly(error.what(), error.detail);
    }
  }
  if (!snapshots.empty() && !result.has_checked()) result.skipped("its snapshots are new, so nothing was compared");
}

}  // namespace ktest::detail::runner
