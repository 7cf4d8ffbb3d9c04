// An NVIDIA architecture, such as sm_80 or sm_90a.
#pragma once

#include <string>

namespace ktest::detail::binary {

struct architecture {
  unsigned number = 0;
  char variant = 0;  // 'a': for this architecture alone; 'f': for its family; 0: for every later one too

  [[nodiscard]] std::string name() const {
    return "sm_" + std::to_string(number).append(variant != 0 ? 1 : 0, variant);
  }

  friend bool operator==(architecture left, architecture right) {
    return left.number == right.number && left.variant == right.variant;
  }
  friend bool operator<(architecture left, architecture right) {
    return left.number != right.number ? left.number < right.number : left.variant < right.variant;
  }
};

}  // namespace ktest::detail::binary
