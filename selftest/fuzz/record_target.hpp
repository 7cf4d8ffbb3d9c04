// The fuzz target for what a worker sends, followed as far as the text of the report.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include <ktest/runner/report/events.hpp>
#include <ktest/runner/report/result_builder.hpp>
#include <ktest/runner/report/result_text.hpp>

#include "property.hpp"

namespace fuzz {

inline void records(std::string_view input) {
  namespace report = runner::report;
  report::result_builder builder;
  report::record_reader reader;
  std::string read_so_far;
  const std::size_t piece = input.size() % 61 + 1;  // a pipe cuts the stream anywhere
  unless_refused<report::corrupt_record>([&] {
    for (std::size_t at = 0; at < input.size(); at += piece) {
      reader.bytes() += input.substr(at, piece);
      for (report::record event; reader.next(event);) {
        read_so_far += report::encode(event);
        builder.handle(event);
      }
    }
  });
  require(support::starts_with(input, read_so_far), "records encode to the bytes that they came from");

  const bool deserves_to_pass = builder.has_checked() && builder.failure_count() == 0;
  const report::test_result result = std::move(builder).conclude({});
  require(result.status != report::test_status::passed || deserves_to_pass, "a pass has a check and no failure");
  require(result.status != report::test_status::failed || !result.failures.empty(), "a failed test has a failure");
  const std::string text = report::result_text(result);
  require(runner::format::printable(text, "\n\t") == text, "a report is safe to print");
}

}  // namespace fuzz
