// The words of each kind of finding.
#pragma once

#include <string>

#include <ktest/binary/common/bytes.hpp>
#include <ktest/sim/tools/report/advice.hpp>
#include <ktest/sim/tools/report/backtraces.hpp>
#include <ktest/sim/tools/report/deadlocks.hpp>
#include <ktest/sim/tools/report/operations.hpp>
#include <ktest/sim/tools/report/wording.hpp>

namespace ktest::detail::sim::tools::report {

/// "offset 8 of the shared variable sums", "offset 8 (element 2) of the ktest::buffer"
[[nodiscard]] inline std::string place_text(const memory_place& place) {
  if (place.name.empty()) return binary::hexadecimal(place.address);
  std::string text = "offset " + std::to_string(place.offset);
  const auto offset = static_cast<std::uint64_t>(place.offset);
  if (place.pitch != 0 && place.pitch < place.size && offset < place.size) {
    text += " (row " + std::to_string(offset / place.pitch) + ", column " +
            std::to_string(offset % place.pitch / place.element_bytes) + ")";
  } else if (const auto size = static_cast<std::int64_t>(place.element_bytes); size > 1) {
    const std::int64_t rounded_down = place.offset >= 0 ? place.offset : place.offset - size + 1;
    text += " (element " + std::to_string(rounded_down / size) + ")";
  }
  return text + " of " + place.name;
}

[[nodiscard]] inline std::string error_text(const memory_place& place) {
  switch (place.error) {
    case address_error::none: break;
    case address_error::outside: return ", which has " + support::counted(place.size, "byte");
    case address_error::freed: return ", which had " + support::counted(place.size, "byte") + " and was freed";
    case address_error::misaligned: return "; its address must be a multiple of " + std::to_string(place.alignment);
    case address_error::not_global: return ", as if that were global memory";
    case address_error::read_only: return ", which is read-only";
    case address_error::other_block:
      return "; .shared::cta reaches only the group's own memory, as does a wait on an mbarrier or its init";
    case address_error::no_such_block:
      return ", in rank " + std::to_string(place.address >> 24 & 0xFF) + " of a cluster of " +
             support::counted(place.size, "group");
    case address_error::in_padding:
      return "; it reaches the padding: rows have " +
             support::counted(place.row_bytes / place.element_bytes, "element") + ", and their stride is " +
             std::to_string(place.pitch / place.element_bytes);
    case address_error::no_shared_memory: return ", where the group has no shared memory";
    case address_error::null_pointer: return ", through a null pointer";
    case address_error::far_from_allocations: return ", far from any allocation";
    case address_error::not_device_memory: return ", which is not memory of the device";
  }
  return "";
}

[[nodiscard]] inline std::string use_text(value_use use) {
  switch (use) {
    case value_use::none: break;
    case value_use::condition: return "a value is used as a branch condition";
    case value_use::address: return "a value is used as an address";
    case value_use::mask: return "a value is used as a mask or to name a barrier";
    case value_use::atomic_or_copy: return "a value is used by an atomic or a copy";
    case value_use::stored_result: return "a value is used in a result that is stored to global memory";
    case value_use::read_by_host: return "these bytes reached the host";
  }
  return "";
}

[[nodiscard]] inline std::string action_text(const thread_action& done) {
  return "by " + thread_text(done) + backtrace_text(done.where);
}

[[nodiscard]] inline std::string race_text(const finding& found) {
  std::string text = "at " + place_text(found.place) + "\n";
  for (const thread_action& each : found.accesses) {
    text += &each == &found.accesses.front() ? "" : "earlier ";
    text += each.action + (" by " + thread_text(each)) + indented(each.where);
  }
  text += advice_text(found.advice);
  if (found.use == value_use::none) return text;
  text += "then " + use_text(found.use);
  if (found.use == value_use::read_by_host) return text + "\n";
  return text + ", in " + kernel_text(found.user_kernel) + "\n" + support::indent(action_text(found.user), "  ");
}

[[nodiscard]] inline std::string uninitialised_text(const finding& found) {
  const bool has_source = found.accesses.size() > 1;
  std::string text = action_text(found.accesses.front());
  if (found.unset_space != nullptr) {
    text.append("it comes from ").append(found.unset_space);
    text += " that nothing had written, such as a variable with no initial value";
    text += has_source ? ", which is read here\n" : "\n";
  } else if (found.why_missing == missing_lane::none) {
    text += "it comes from " + place_text(found.place) + ", which nothing had written" +
            (has_source ? " when it was read\n" : "\n");
  } else {
    text += "it was shuffled from lane " + std::to_string(found.source_lane) + ", which ";
    text += found.why_missing == missing_lane::exited        ? "has exited\n"
            : found.why_missing == missing_lane::inactive    ? "is inactive\n"
            : found.why_missing == missing_lane::not_in_mask ? "is not in the mask\n"
                                                             : "the group does not have\n";
  }
  return has_source ? text + indented(found.accesses.back().where) : text;
}

/// A misuse that did not end the kernel has two threads, which may be the same. Its `detail` states the rule.
[[nodiscard]] inline std::string misuse_text(const finding& found) {
  const auto text_of = [](const thread_action& done) { return "by " + thread_text(done) + indented(done.where); };
  const std::string first = text_of(found.accesses.front());
  const std::string second = text_of(found.accesses.back());
  return first + (second != first ? "and " + second : "") + found.detail;
}

message word(const finding& found) {
  if (found.is_still_running)
    return {found.kind, kernel_text(found.kernel) + " was still running", deadlock_text(found)};
  message text{found.kind, found.summary, found.detail};
  if (!found.operations.empty()) {
    text = word_operations(found, place_text(found.place));
  } else if (found.kind == finding_kind::leak) {
    text = word_leak(found);
  } else if (!found.waits.empty()) {
    text = {found.kind, "no thread of " + kernel_text(found.kernel) + " can make progress", deadlock_text(found)};
  } else if (!found.accesses.empty()) {
    if (found.kind == finding_kind::data_race) {
      if (found.accesses.size() > 1) {
        text.heading = found.use != value_use::none
                           ? "writes of different values"
                           : found.accesses.front().action + std::string(" after ") + found.accesses.back().action;
      }
      text.detail = race_text(found);
    } else if (found.kind == finding_kind::uninitialised) {
      text = {found.kind, use_text(found.use), uninitialised_text(found)};
    } else if (found.kind == finding_kind::not_finite) {
      text.detail += "made " + action_text(found.accesses.front()) + "stored at " + place_text(found.place) + "\n" +
                     action_text(found.accesses.back());
    } else if (found.kind == finding_kind::bank_conflict || found.kind == finding_kind::uncoalesced) {
      text.detail += "first at " + place_text(found.place) + "\n" + action_text(found.accesses.front());
    } else if (found.accesses.size() > 1) {
      text.detail = misuse_text(found);
    } else {
      if (found.place.error != address_error::none)
        text.detail += "at " + place_text(found.place) + error_text(found.place) + "\n";
      text.detail += action_text(found.accesses.front());
    }
    text.heading += ", in " + kernel_text(found.kernel);
  }
  if (!found.allocated_at.function.empty())
    text.detail += found.place.name + " was made" + host_line_text(found.allocated_at) + "\n";
  text.follows_from_left_out_blocks = found.follows_from_left_out_blocks;
  if (found.follows_from_left_out_blocks && found.kernel.empty()) return text;  // it is only a reason
  text.heading.insert(0, std::string(core::name_of(found.kind)) + ": ");
  return text;
}

message word_with_line(const finding& found, const library_patterns& libraries) {
  message text = word(found);
  if (!found.accesses.empty() && !users_lines(found.accesses.front().where, libraries).empty())
    text.heading += " (" + places_of(found.accesses, libraries).heading + ")";
  return text;
}

}  // namespace ktest::detail::sim::tools::report
