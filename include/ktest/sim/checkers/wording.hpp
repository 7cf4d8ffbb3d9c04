// The findings of races and of uninitialised values, in words.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include <ktest/binary/common/bytes.hpp>
#include <ktest/sim/checkers/origins.hpp>
#include <ktest/sim/execution/whereabouts.hpp>
#include <ktest/sim/memory/windows.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::sim {

/// As in "a value is used as an address".
namespace uses {
inline constexpr const char* as_condition = "used as a branch condition";
inline constexpr const char* as_address = "used as an address";
inline constexpr const char* as_mask = "used as a mask or to name a barrier";
inline constexpr const char* as_operand = "used by an atomic or a copy";
inline constexpr const char* in_result = "used in a result that is stored to global memory";
}  // namespace uses

/// "offset 8 of the shared variable sums"
[[nodiscard]] __attribute__((cold)) inline std::string place_text(const address_space& memory,
                                                                  const origin_record& record, std::uint64_t address) {
  const auto within = [&](std::uint64_t start, const std::string& name) {
    return "offset " + std::to_string(static_cast<std::int64_t>(address - start)) + " of " + name;
  };
  for (std::size_t index = record.shared_variables.size(); space_of(address) == ptx::space::shared && index-- > 0;) {
    const shared_name& each = record.shared_variables[index];
    if (each.address <= address) return within(each.address, each.name);
  }
  const allocation* const home = memory.nearest(address);
  return home != nullptr ? within(home->usable.address, home->name) : binary::hexadecimal(address);
}

/// In the order of `remedy`.
inline constexpr const char* remedy_texts[] = {
    "a __syncwarp between them, since the lanes of a warp are separate threads",
    "a __syncthreads between them",
    "a fence before the flag or lock is written, or a __syncwarp",
    "a fence before the flag or lock is written, or a __syncthreads",
    "a fence before the flag or lock is written",
    "order between the two groups: a fence and a flag, a grid's barrier, or a kernel boundary",
    "a wider scope, since a fence or an atomic of one group orders nothing for another",
    "a wait for the asynchronous copy, and then a barrier if another thread began it",
};

/// `what` names the two accesses.
[[nodiscard]] __attribute__((cold)) inline finding race_finding(const address_space& memory,
                                                                const origin_record& record, const clash& seen,
                                                                const std::string& what) {
  std::string detail = "at " + place_text(memory, record, seen.address) + "\n";
  for (std::size_t index = 0; index < 2; ++index) {
    const auto& [group_id, thread_id, deed] = seen.threads[index];
    detail.append(index == 0 ? "" : "earlier ").append(deed);
    detail.append(" by group (").append(axes_text(group_id[0], group_id[1], group_id[2]));
    detail.append("), thread (").append(axes_text(thread_id[0], thread_id[1], thread_id[2])).append(")\n");
    detail.append(support::indent(record.backtraces[index], "  "));
  }
  detail.append("missing: ").append(remedy_texts[static_cast<int>(seen.missing)]).append("\n");
  return {finding_kind::data_race, what + ", in " + record.kernel, detail, record.sites};
}

/// `sequel` says how the marked bytes came to matter.
[[nodiscard]] __attribute__((cold)) inline finding racing_writes_finding(const device_state& device, origin from,
                                                                         const std::string& sequel) {
  finding found = race_finding(device.memory, device.origins.records[from.record], device.origins.clashes[from.place],
                               "writes of different values");
  found.detail += sequel;
  return found;
}

[[nodiscard]] __attribute__((cold)) inline std::string provenance_text(const device_state& device, origin from) {
  const origin_record& record = device.origins.records[from.record];
  std::string text;
  if (record.why == origin_record::cause::shuffle) {
    constexpr const char* absences[] = {"has exited", "the group does not have", "is not in the mask"};
    text = "it was shuffled from lane " + std::to_string(from.place % warp_size) + ", which " +
           absences[from.place / warp_size];
  } else {
    text = "it comes from " + place_text(device.memory, record, from.place) + ", which nothing had written";
  }
  if (record.backtraces.empty()) return text + "\n";
  return text + (record.why == origin_record::cause::shuffle ? "\n" : " when it was read\n") +
         support::indent(record.backtraces[0], "  ");
}

[[nodiscard]] __attribute__((cold)) inline finding use_finding(const step& now, int lane, origin from,
                                                               const char* use) {
  const warp& of = *now.of;
  const device_state& device = of.grid->device;
  const origin_record& record = device.origins.records[from.record];
  finding found{finding_kind::uninitialised, std::string("a value is ") + use};
  add_whereabouts(found, of, lane, *of.current, *now.at);
  if (record.why == origin_record::cause::race) {
    return racing_writes_finding(device, from, "then " + found.summary + "\n" + support::indent(found.detail, "  "));
  }
  found.detail += provenance_text(device, from);
  found.sites = record.sites;
  found.sites.insert(found.sites.begin(), site_of(*of.current, *now.at));
  return found;
}

}  // namespace ktest::detail::sim
