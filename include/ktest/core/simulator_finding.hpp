// The kinds of bug that the simulator reports, and a finding as a ktest program receives it.
#pragma once

namespace ktest::detail::core {

/// The values pass between releases in `simulator_finding`, so a new kind goes at the end.
enum class finding_kind : int {
  unsupported,
  out_of_bounds,
  misaligned,
  use_after_free,
  deadlock,
  barrier_misuse,
  data_race,
  uninitialised,
  leak,
  bank_conflict,
  uncoalesced,
  not_finite,
  index_overflow,
};

[[nodiscard]] constexpr const char* name_of(finding_kind kind) {
  switch (kind) {
    case finding_kind::unsupported: return "unsupported";
    case finding_kind::out_of_bounds: return "out-of-bounds";
    case finding_kind::misaligned: return "misaligned";
    case finding_kind::use_after_free: return "use-after-free";
    case finding_kind::deadlock: return "deadlock";
    case finding_kind::barrier_misuse: return "barrier misuse";
    case finding_kind::data_race: return "data race";
    case finding_kind::uninitialised: return "uninitialised";
    case finding_kind::leak: return "leak";
    case finding_kind::bank_conflict: return "bank conflict";
    case finding_kind::uncoalesced: return "uncoalesced";
    case finding_kind::not_finite: return "not finite";
    case finding_kind::index_overflow: return "index overflow";
  }
  return "finding";  // from a newer simulator
}

/// Plain data that only grows at its end, like `simulator`.
struct simulator_finding {
  const char* heading;                // one line, which begins with the name of the kind
  const char* detail;                 // any number of lines
  bool comes_with_error;              // whether a runtime call returns an error for it
  finding_kind kind;                  // since version 3, as is the rest
  bool follows_from_left_out_groups;  // so it shows no bug
};

}  // namespace ktest::detail::core
