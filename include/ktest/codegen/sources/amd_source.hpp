// From the code object of a source to its specimen: disassembled or measured.
#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <ktest/codegen/amd_module.hpp>
#include <ktest/codegen/evidence.hpp>
#include <ktest/codegen/sources/arguments.hpp>

namespace ktest::detail::codegen {

class amd_source {
 public:
  amd_source(std::string name, const time_limit& limit) : name_(std::move(name)), limit_(limit) {}

  /// `compiled` is a bundle or, for OpenCL, a code object. Throws `failed` and `skipped`.
  void gather(const compilation& job, std::string compiled, view looked_at, evidence& found) {
    const binary::architecture target = job.target;
    amd_machine_code& code = opened(std::move(compiled), target);
    const std::vector<binary::amd::amd_kernel>& kernels = code.facts().kernels;
    specimen made{name_, target};
    if (looked_at == view::amdgcn) {
      made.text = code.text("", limit_).text;
      const auto is_empty = [&](const binary::amd::amd_kernel& kernel) { return code.does_nothing(kernel); };
      made.does_nothing = kernels.empty() ? made.text.empty() : std::all_of(kernels.begin(), kernels.end(), is_empty);
    } else {
      if (kernels.empty()) throw failed("the source has no kernel", "resources are those of a kernel");
      // Without the device library, as OpenCL is compiled, the code itself does not tell.
      if (!code.facts().is_optimised || job.has("-O0")) throw skipped(built_without_optimising);
      for (const binary::amd::amd_kernel& kernel : kernels) made.kernels.push_back(code.resources(kernel, limit_));
    }
    found.assembled_for.insert(target);
    found.specimens.push_back(std::move(made));
  }

 private:
  struct product {
    std::string storage;
    std::unique_ptr<amd_machine_code> code;
  };

  amd_machine_code& opened(std::string compiled, binary::architecture target) {
    auto& [bytes, known] = *products_.try_emplace(std::move(compiled)).first;
    try {
      if (!known.code) known.code = std::make_unique<amd_machine_code>(code_object_in(bytes, known.storage), target);
    } catch (const binary::malformed& error) {
      throw failed("what the compiler wrote cannot be read", error.what());
    }
    return *known.code;
  }

  static std::string_view code_object_in(std::string_view bytes, std::string& storage) {
    if (support::starts_with(bytes, ELFMAG)) return bytes;
    const std::vector<binary::amd::bundle_entry> entries = open_bundle(bytes, storage);
    if (entries.size() != 1) throw binary::malformed("it holds other than one architecture's code");
    return entries.front().content;
  }

  std::string name_;
  const time_limit& limit_;
  std::map<std::string, product> products_;
};

}  // namespace ktest::detail::codegen
