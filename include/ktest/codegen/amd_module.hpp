// One offload bundle's kernels, each with its code for every architecture.
#pragma once

#include <algorithm>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/binary/amd/offload_bundle.hpp>
#include <ktest/binary/embedded_code.hpp>
#include <ktest/codegen/amd_machine_code.hpp>
#include <ktest/codegen/architectures.hpp>

namespace ktest::detail::codegen {

/// The entries of a bundle that may be compressed, in which case they point into `storage`. Throws `binary::malformed`
/// and `skipped`.
[[nodiscard]] inline std::vector<binary::amd::bundle_entry> open_bundle(std::string_view bytes, std::string& storage) {
  if (!binary::amd::is_compressed_bundle(bytes)) return binary::amd::read_bundle(bytes);
  const binary::packed_bytes packed = binary::amd::read_compressed_bundle(bytes);
  std::optional<std::string> plain = binary::decompress(packed, "the compressed offload bundle");
  if (!plain) {
    throw skipped(std::string("the device code is compressed, but ") + binary::library_for(packed.method) +
                  " was not found (install it, or build with --no-offload-compress)");
  }
  return binary::amd::read_bundle(storage = std::move(*plain));
}

/// Nothing for SPIR-V, and for generic code such as gfx11-generic.
[[nodiscard]] inline std::optional<binary::architecture> architecture_of(const binary::amd::bundle_entry& entry) {
  const std::optional<architecture_range> range = parse_range(entry.processor(), as_option);
  return range ? std::optional(range->first) : std::nullopt;
}

class amd_module {
 public:
  static constexpr const char* compiler = "hipcc";

  struct variant {
    amd_machine_code* code;
    const binary::amd::amd_kernel* facts;
    std::string features;  // ":xnack+", by which two for one architecture differ
  };

  struct kernel_type {
    std::string_view entry_name{};
    const amd_module* owner = nullptr;
    std::vector<variant> variants{};
  };

  /// Throws `binary::malformed` and `skipped`.
  explicit amd_module(const binary::embedded_module& stored) {
    if (!stored.problem.empty()) throw binary::malformed(stored.problem);
    std::vector<binary::amd::bundle_entry> entries = open_bundle(stored.sources.at(0), storage_);
    std::stable_sort(entries.begin(), entries.end(), [](const auto& left, const auto& right) {
      return architecture_of(left) < architecture_of(right);
    });
    for (const binary::amd::bundle_entry& entry : entries) {
      if (const std::optional<binary::architecture> target = architecture_of(entry)) {
        add(entry, *target);
      } else {
        unread_.emplace(entry.target.empty() ? "SPIR-V" : entry.target);
      }
    }
    if (!objects_.empty()) return;
    if (unread_.empty()) throw binary::malformed("the offload bundle holds no device code");
    throw skipped("the program holds only " + support::join(unread_, ", ") + ", which is no one architecture's code");
  }
  amd_module(const amd_module&) = delete;
  amd_module& operator=(const amd_module&) = delete;

  /// By entry name.
  [[nodiscard]] const std::map<std::string, kernel_type, std::less<>>& kernels() const { return kernels_; }

  /// The entries that are for no one architecture.
  [[nodiscard]] const std::set<std::string>& unread() const { return unread_; }

 private:
  void add(const binary::amd::bundle_entry& entry, binary::architecture target) {
    try {
      objects_.emplace_back(entry.content, target);
    } catch (const binary::malformed& error) {
      throw binary::malformed("for " + std::string(entry.target) + ", " + error.what());
    }
    for (const binary::amd::amd_kernel& facts : objects_.back().facts().kernels) {
      kernel_type& kernel = kernels_.try_emplace(facts.name, kernel_type{facts.name, this}).first->second;
      kernel.variants.push_back({&objects_.back(), &facts, std::string(entry.target.substr(entry.processor().size()))});
    }
  }

  std::string storage_;
  std::deque<amd_machine_code> objects_;
  std::map<std::string, kernel_type, std::less<>> kernels_;
  std::set<std::string> unread_;
};

}  // namespace ktest::detail::codegen
