// A place in the user's source, as editors read it.
#pragma once

#include <string>

#include <ktest/core/location.hpp>

namespace ktest::detail::runner::format {

[[nodiscard]] inline std::string place_text(core::location where) {
  return std::string(where.file) + ":" + std::to_string(where.line);
}

}  // namespace ktest::detail::runner::format
