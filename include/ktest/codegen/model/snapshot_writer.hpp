// The interface through which the runner writes snapshots under --bless.
#pragma once

#include <string>

namespace ktest::detail::codegen {
inline namespace model {

/// One writer serves a whole run, and must be given the tests in their order.
class snapshot_writer {
 public:
  enum class outcome { unchanged, created, rewritten };

  virtual ~snapshot_writer() = default;

  /// Throws `failed`, and the file is then as it was before the run.
  virtual outcome bless(const std::string& path, const std::string& text, const std::string& test) = 0;
};

}  // namespace model
}  // namespace ktest::detail::codegen
