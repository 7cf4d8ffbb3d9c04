// The check `leak`: memory, streams and events that the program has created and not released.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <ktest/sim/device/context.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::sim::device {

/// Resources of one kind from one line become one finding.
class leak_list {
 public:
  explicit leak_list(tools::report::host_lines& lines) : lines_(lines) {}

  /// `what` has the kind's name in the singular. `memory` is null for a stream or an event.
  void add(const char* what, const host_stack& origin, const allocation* memory = nullptr) {
    const model::stack_entry line = lines_.find(origin);
    const std::string key = what + (origin.call + line.function) + line.file + std::to_string(line.line);
    std::size_t index = 0;
    while (index < groups_.size() && groups_[index].key != key) ++index;
    if (index == groups_.size()) groups_.push_back({key, what, origin.call, line, memory});
    ++groups_[index].count;
    groups_[index].bytes += memory != nullptr ? memory->usable.size : 0;
  }

  [[nodiscard]] std::vector<finding> findings() const {
    std::vector<finding> all;
    for (const group& each : groups_) {
      finding found{finding_kind::leak, each.what + (" from " + std::string(each.call))};
      found.accesses.push_back({{}, {}, {{each.line, {each.call}}}});
      found.leaked = {each.count, each.bytes};
      if (each.first != nullptr) found.place.name = each.first->name;
      all.push_back(found);
    }
    return all;
  }

 private:
  struct group {
    std::string key;
    const char* what;
    const char* call;
    model::stack_entry line;
    const allocation* first;
    std::uint64_t count = 0;
    std::uint64_t bytes = 0;
  };

  tools::report::host_lines& lines_;
  std::vector<group> groups_;
};

[[nodiscard]] inline const char* resource_name(memory_kind kind) {
  if (kind == memory_kind::device) return "device memory";
  return kind == memory_kind::pinned    ? "pinned memory"
         : kind == memory_kind::managed ? "managed memory"
                                        : "registered memory";
}

/// Among what was created after the handle `since`.
[[nodiscard]] inline std::vector<finding> find_leaks(context& current, tools::report::host_lines& lines,
                                                     std::uint64_t since) {
  leak_list leaks(lines);
  for (const auto [serial, each] : current.memory.origins()) {
    const allocation* const live = current.memory.find(as_pointer(each.address));
    if (each.number < since || live == nullptr || live->serial != serial || live->is_exempt) continue;
    leaks.add(resource_name(live->kind), *each.call, live);
  }
  for (const auto [number, each] : current.streams.all()) {
    if (number > since) leaks.add("a stream", *each.origin);
  }
  for (const auto [number, each] : current.events.all()) {
    if (number > since) leaks.add("an event", *each.origin);
  }
  return leaks.findings();
}

}  // namespace ktest::detail::sim::device
