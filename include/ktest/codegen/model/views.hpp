// The views, by the names that users give them.
#pragma once

#include <cstddef>
#include <string_view>

#include <ktest/binary/common/architecture.hpp>
#include <ktest/core/code_kinds.hpp>

namespace ktest::detail::codegen {
inline namespace model {

using core::view;

struct view_facts {
  enum class vendor { nvidia, amd, either };

  view which;
  std::string_view name;    // in --show and in a suite's EXPECT
  std::string_view noun;    // in a report
  std::string_view ending;  // the extension of a suite's snapshot
  vendor owner;
};

/// In the order of their enumerators.
inline constexpr view_facts views[] = {
    {view::ptx, "ptx", "PTX", ".ptx", view_facts::vendor::nvidia},
    {view::sass, "sass", "SASS", ".sass", view_facts::vendor::nvidia},
    {view::amdgcn, "amdgcn", "AMDGCN", ".s", view_facts::vendor::amd},
    {view::resources, "resources", "resources", ".resources", view_facts::vendor::either},
    {view::ir, "ir", "LLVM IR", ".ll", view_facts::vendor::either},
    {view::messages, "compiles", "messages", ".messages", view_facts::vendor::either},
    {view::errors, "compile-error", "messages", ".errors", view_facts::vendor::either},
};

[[nodiscard]] inline const view_facts& facts_of(view which) { return views[static_cast<std::size_t>(which)]; }

[[nodiscard]] inline bool shows_messages(view which) { return which == view::messages || which == view::errors; }

[[nodiscard]] inline bool has_machine_code(view which) { return which != view::ir && which != view::errors; }

[[nodiscard]] inline bool exists_for(view which, binary::architecture target) {
  return facts_of(which).owner != (target.is_amd ? view_facts::vendor::nvidia : view_facts::vendor::amd);
}

}  // namespace model
}  // namespace ktest::detail::codegen
