// One offload bundle's kernels, each with its code for every architecture.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <ktest/binary/amd/offload_bundle.hpp>
#include <ktest/codegen/amd/machine_code.hpp>
#include <ktest/codegen/model/catalog.hpp>

namespace ktest::detail::codegen::amd {

/// Returns a bundle's entries. If it is compressed, they point into `storage`. Throws `binary::malformed` and
/// `skipped`.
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

/// Invalid for SPIR-V, and for generic code such as gfx11-generic.
[[nodiscard]] inline architecture_range architecture_of(const binary::amd::bundle_entry& entry) {
  return parse_range(entry.processor(), as_option);
}

/// A kernel's code for one target.
struct kernel_variant {
  machine_code* code;
  const binary::amd::amd_kernel* facts;
  std::string features;  // such as ":xnack+", which tells apart two variants for one architecture
};

class module_code final : public device_module {
 public:
  /// Throws `binary::malformed` and `skipped`.
  explicit module_code(const binary::embedded_module& stored) {
    if (!stored.problem.empty()) throw binary::malformed(stored.problem);
    const std::vector<binary::amd::bundle_entry> entries = open_bundle(stored.sources.at(0), storage_);
    architecture_set targets;
    for (const binary::amd::bundle_entry& entry : entries) {
      if (architecture_of(entry)) targets.add(architecture_of(entry).first);
      if (!architecture_of(entry)) unread_.push_back(std::string(entry.target.empty() ? "SPIR-V" : entry.target));
    }
    for (const architecture target : targets) {
      for (const binary::amd::bundle_entry& entry : entries) {
        if (architecture_of(entry).first == target) add(entry, target);
      }
    }
    if (!objects_.empty()) return;
    if (unread_.empty()) throw binary::malformed("the offload bundle holds no device code");
    throw skipped("the program holds only " + support::join(unread_, ", ") +
                  ", which is not for a specific architecture");
  }

  [[nodiscard]] const support::name_index& entry_names() const override { return kernels_.index(); }

  /// Each kernel's variants, in the order of their architectures.
  [[nodiscard]] const support::stable_map<support::stable_list<kernel_variant>>& kernels() const { return kernels_; }

  /// The targets that are not a specific architecture.
  [[nodiscard]] const std::vector<std::string>& unread() const { return unread_; }

 private:
  void add(const binary::amd::bundle_entry& entry, architecture target) {
    try {
      objects_.emplace(entry.content, target);
    } catch (const binary::malformed& error) {
      throw binary::malformed("for " + std::string(entry.target) + ", " + error.what());
    }
    for (const binary::amd::amd_kernel& facts : objects_.back().facts().kernels) {
      kernels_.find_or_add(facts.name)
          .add({&objects_.back(), &facts, std::string(entry.target.substr(entry.processor().size()))});
    }
  }

  std::string storage_;
  support::stable_list<machine_code> objects_;
  support::stable_map<support::stable_list<kernel_variant>> kernels_;
  std::vector<std::string> unread_;
};

}  // namespace ktest::detail::codegen::amd
