// Decodes functions with the table of all instructions. table_impl.hpp has the definition.
#pragma once

#include <ktest/sim/model/symbols.hpp>

namespace ktest::detail::sim::instructions {

/// Decodes the function on its first call. That is not thread-safe.
[[nodiscard]] const model::code& decoded(model::function& source);

}  // namespace ktest::detail::sim::instructions
