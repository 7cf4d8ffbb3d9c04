// The names that a function's body declares, in nested scopes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <ktest/sim/decoding/binding.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::sim::decoding {

class name_scopes {
 public:
  explicit name_scopes(const linked_module& home) : home_(home) {}

  void enter() { scope_starts_.push_back(declared_.size()); }

  void leave() {
    for (; declared_.size() > scope_starts_.back(); declared_.pop_back()) declared_.back()->pop_back();
    scope_starts_.pop_back();
  }

  /// A `family_size` declares numbered names, as `.reg .b32 %r<40>` does.
  void declare(std::string_view name, const binding& first, std::uint64_t family_size = 0) {
    std::vector<entry>& shadowing = (family_size != 0 ? families_ : singles_)[name];
    shadowing.push_back({first, family_size, declared_.size()});
    declared_.push_back(&shadowing);
  }

  [[nodiscard]] std::optional<binding> find(std::string_view name) const {
    const entry* innermost = nullptr;
    std::uint64_t member = 0;
    if (const auto found = singles_.find(name); found != singles_.end() && !found->second.empty()) {
      innermost = &found->second.back();
    }
    const std::size_t stem = name.find_last_not_of("0123456789") + 1;
    const auto index = support::parse_integer<std::uint64_t>(name.substr(stem));
    if (const auto found = index ? families_.find(name.substr(0, stem)) : families_.end(); found != families_.end()) {
      for (const entry& each : found->second) {
        if (*index >= each.family_size || (innermost != nullptr && innermost->order > each.order)) continue;
        innermost = &each;
        member = *index;
      }
    }
    if (innermost != nullptr) {
      binding result = innermost->first;
      result.number += member * result.size;
      return result;
    }
    const symbol* const linked = home_.find(name);
    if (linked == nullptr) return std::nullopt;
    return binding{binding::kind::symbol, 0, 0, ptx::type::b8, linked};
  }

 private:
  struct entry {
    binding first;
    std::uint64_t family_size;
    std::size_t order;
  };

  const linked_module& home_;
  std::unordered_map<std::string_view, std::vector<entry>> singles_;
  std::unordered_map<std::string_view, std::vector<entry>> families_;
  std::vector<std::vector<entry>*> declared_;
  std::vector<std::size_t> scope_starts_;
};

}  // namespace ktest::detail::sim::decoding
