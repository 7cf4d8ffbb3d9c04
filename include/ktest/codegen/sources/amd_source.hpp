// Disassembles or measures the code object that a source was compiled to.
#pragma once

#include <elf.h>

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <ktest/codegen/amd/module.hpp>
#include <ktest/codegen/sources/arguments.hpp>

namespace ktest::detail::codegen::sources {

class amd_source {
 public:
  amd_source(std::string name, const time_limit& limit) : name_(std::move(name)), limit_(limit) {}

  /// `compiled` is a bundle or, for OpenCL, a code object. Throws `failed` and `skipped`.
  void add_listing(const compilation& job, const std::string& compiled, view looked_at, query_result& found) {
    const architecture target = job.target;
    amd::machine_code& code = opened(compiled, target);
    const std::vector<binary::amd::amd_kernel>& kernels = code.facts().kernels;
    code_listing made{name_, target};
    if (looked_at == view::amdgcn) {
      made.text = code.text("", limit_).text;
      const auto is_empty = [&](const binary::amd::amd_kernel& kernel) { return code.does_nothing(kernel); };
      made.does_nothing = kernels.empty() ? made.text.empty() : support::all_of(kernels, is_empty);
    } else {
      if (kernels.empty()) throw failed("the source has no kernel", "resources are those of a kernel");
      // OpenCL is compiled without the device library, so there only the flag shows -O0.
      if (!code.facts().is_optimised || job.has("-O0")) throw skipped(amd::built_without_optimising);
      for (const binary::amd::amd_kernel& kernel : kernels) made.kernels.add(code.resources(kernel, limit_));
    }
    found.assembled_for.add(target);
    found.listings.add(std::move(made));
  }

 private:
  struct product {
    std::string bytes;
    std::string storage{};
    std::optional<amd::machine_code> code{};
  };

  amd::machine_code& opened(const std::string& compiled, architecture target) {
    product& known = products_.find_or_add(compiled, compiled);
    try {
      if (!known.code) known.code.emplace(code_object_in(known.bytes, known.storage), target);
    } catch (const binary::malformed& error) {
      throw failed("what the compiler wrote cannot be read", error.what());
    }
    return *known.code;
  }

  static std::string_view code_object_in(std::string_view bytes, std::string& storage) {
    if (support::starts_with(bytes, ELFMAG)) return bytes;
    const std::vector<binary::amd::bundle_entry> entries = amd::open_bundle(bytes, storage);
    if (entries.size() != 1) throw binary::malformed("it does not hold the code of exactly one architecture");
    return entries.front().content;
  }

  std::string name_;
  const time_limit& limit_;
  support::stable_map<product> products_;
};

}  // namespace ktest::detail::codegen::sources
