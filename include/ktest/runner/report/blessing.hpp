// Writes a test's snapshots under --bless, and records that in its result.
#pragma once

#include <string>
#include <vector>

#include <ktest/codegen/codegen.hpp>
#include <ktest/runner/report/result_builder.hpp>

namespace ktest::detail::runner::report {

/// An unchanged snapshot counts as a check. A newly written one does not, so it cannot make a test pass.
inline void bless(result_builder& result, const std::string& test, codegen::snapshot_writer& writer) {
  using outcome = codegen::snapshot_writer::outcome;
  const std::vector<core::listing> snapshots = result.take_blessings();
  if (result.failure_count() > 0) return;  // its worker may have died between two of them
  for (const auto& [path, text] : snapshots) {
    try {
      const outcome done = writer.bless(path, text, test);
      done == outcome::unchanged ? result.check()
                                 : result.note((done == outcome::created ? "wrote " : "rewrote ") + path);
      result.count_as_work();
    } catch (const codegen::failed& error) {
      result.fail(error.what(), error.detail);
    }
  }
  if (!snapshots.empty() && !result.has_checked()) result.skip("its snapshots are new, so nothing was compared");
}

}  // namespace ktest::detail::runner::report
