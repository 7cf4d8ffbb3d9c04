// Where the host made a call. Taking the stack is cheap; host_lines.hpp turns it into a source line for a finding.
#pragma once

#include <execinfo.h>

#include <memory>

namespace ktest::detail::sim::tools::report {

struct host_stack {
  static constexpr int most_frames = 32;

  const char* call = "";  // "cudaMemcpyAsync"
  int size = 0;
  void* frames[most_frames] = {};  // return addresses, the innermost first

  [[nodiscard]] static std::shared_ptr<const host_stack> of_caller(const char* call) {
    const auto taken = std::make_shared<host_stack>();
    taken->call = call;
    taken->size = ::backtrace(taken->frames, most_frames);
    return taken;
  }
};

}  // namespace ktest::detail::sim::tools::report
