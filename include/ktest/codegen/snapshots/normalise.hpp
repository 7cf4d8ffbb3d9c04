// Removes from a view's text what an unrelated edit or another build folder would change.
#pragma once

#include <string>
#include <string_view>

#include <ktest/core/code_kinds.hpp>

namespace ktest::detail::codegen::snapshots {

/// Users have stored the results, so they are part of the snapshot format.
[[nodiscard]] std::string normalised(core::view looked_at, std::string_view text);

/// Normalises only white space: lines end in LF, none is blank, and words are separated by single spaces.
[[nodiscard]] std::string tidy(std::string_view text);

/// The start of a unified diff of two snapshots.
[[nodiscard]] std::string difference_of(std::string_view old_text, std::string_view new_text);

}  // namespace ktest::detail::codegen::snapshots
