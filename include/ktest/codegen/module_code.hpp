// One embedded module, unpacked, parsed and indexed by name.
#pragma once

#include <algorithm>
#include <cstddef>
#include <deque>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include <ktest/binary/common/elf.hpp>
#include <ktest/binary/embedded_code.hpp>
#include <ktest/binary/nvidia/fat_binary.hpp>
#include <ktest/codegen/model/settings.hpp>
#include <ktest/codegen/model/verdict.hpp>
#include <ktest/codegen/unpacker.hpp>
#include <ktest/ptx/parse.hpp>
#include <ktest/ptx/print.hpp>

namespace ktest::detail::codegen {

/// One file's PTX for one architecture.
struct ptx_image {
  ptx_image(binary::architecture written_for, std::string_view options, std::string content)
      : target(written_for),
        ptxas_options(options),
        text(std::move(content)),
        parsed(ptx::parse(binary::until_nul(text))) {
    for (const ptx::definition& defined : parsed.definitions) by_name.emplace(defined.name, &defined);
  }
  ptx_image(const ptx_image&) = delete;
  ptx_image& operator=(const ptx_image&) = delete;

  binary::architecture target;
  std::string ptxas_options;
  std::string text;
  ptx::module parsed;
  std::unordered_map<std::string_view, const ptx::definition*> by_name;
};

struct ptx_definition {
  const ptx_image* image;
  const ptx::definition* code;
};

/// A kernel's PTX for one architecture.
struct kernel_code {
  std::vector<ptx_definition> functions{};   // the kernel, then all that it calls or takes the address of
  std::set<std::string_view> without_ptx{};  // the functions that belong among these, but are only machine code
  bool has_undefined_callees = false;        // which the driver or a later link supplies

  /// What the checks see.
  [[nodiscard]] std::string text() const {
    std::string result;
    for (const ptx_definition& function : functions) result += ptx::plain_text(*function.code);
    return result;
  }
};

class module_code;

struct kernel {
  std::string_view entry_name{};
  const module_code* owner = nullptr;
  std::vector<ptx_definition> ptx{};
  std::map<binary::architecture, const binary::nvidia::image*> cubins{};  // after the device link, if there was one
};

[[nodiscard]] inline std::string how_to_embed_ptx(binary::architecture target) {
  const std::string virtual_name = "compute" + target.name().substr(2);
  return "add -gencode arch=" + virtual_name + ",code=" + virtual_name +
         " to nvcc's flags, or use -arch=" + target.name();
}

class module_code {
 public:
  using kernel_type = kernel;
  static constexpr const char* compiler = "nvcc";

  /// Throws `binary::malformed`, `ptx::syntax_error`, `failed` and `skipped`.
  module_code(const binary::embedded_module& stored, unpacker& unpack, const time_limit& limit) {
    if (!stored.problem.empty()) throw binary::malformed(stored.problem);
    bool all_sources_known = true;
    for (const std::string_view source : stored.sources) all_sources_known &= add_source(source, unpack, limit);
    // With -dlto, code comes into being only in the link.
    if (!all_sources_known && !stored.linked.empty()) add_source(stored.linked, unpack, limit);
    if (!stored.linked.empty()) take_link(binary::nvidia::read_fat_binary(stored.linked));
  }

  /// Of one text of PTX. Throws `ptx::syntax_error`.
  module_code(binary::architecture target, std::string_view ptxas_options, std::string text) {
    std::set<kernel*> ignored;
    add_ptx(images_.emplace_back(target, ptxas_options, std::move(text)), ignored);
  }
  module_code(const module_code&) = delete;
  module_code& operator=(const module_code&) = delete;

  /// By entry name.
  [[nodiscard]] const std::map<std::string, kernel, std::less<>>& kernels() const { return kernels_; }

  [[nodiscard]] const ptx_image& only_image() const { return images_.front(); }

  /// As with -dlto, after which the machine code does not come from the PTX that is here.
  [[nodiscard]] bool is_optimised_in_link() const { return is_optimised_in_link_; }

  /// Follows the references through variables too, since that is how a virtual function is reached.
  [[nodiscard]] kernel_code code_from(ptx_definition entry) const {
    kernel_code result;
    std::vector<ptx_definition> reached{entry};
    std::unordered_set<const ptx::definition*> seen{entry.code};
    for (std::size_t index = 0; index < reached.size(); ++index) {
      const ptx_definition user = reached[index];
      if (user.code->what != ptx::definition::kind::variable) result.functions.push_back(user);
      for (const std::string_view name : user.code->references) {
        const ptx_definition used = resolve(name, *user.image);
        if (used.code != nullptr && seen.insert(used.code).second) reached.push_back(used);
        if (used.code == nullptr && machine_functions_.count(name) != 0) result.without_ptx.insert(name);
        if (used.code == nullptr && is_foreign_function(name, *user.image)) result.has_undefined_callees = true;
      }
    }
    return result;
  }

 private:
  /// Whether it holds PTX or machine code.
  bool add_source(std::string_view fat_binary, unpacker& unpack, const time_limit& limit) {
    const std::vector<binary::nvidia::image> stored = binary::nvidia::read_fat_binary(fat_binary);
    bool has_ptx = false;
    std::set<kernel*> its_kernels;
    for (const binary::nvidia::image& image : stored) {
      if (image.kind == binary::nvidia::image_kind::lto_ir) is_optimised_in_link_ = true;
      if (image.kind != binary::nvidia::image_kind::ptx) continue;
      has_ptx = true;
      add_ptx(images_.emplace_back(image.target, image.ptxas_options, unpack.content_of(image, limit)), its_kernels);
    }
    bool has_cubin = false;
    for (const binary::nvidia::image& image : stored) {
      if (image.kind != binary::nvidia::image_kind::cubin) continue;
      has_cubin = true;
      // A file has the same kernels for every architecture, so a cubin is opened only when nothing else names them.
      if (!has_ptx) add_cubin(unpack.content_of(image, limit), its_kernels);
      const binary::nvidia::image& kept = cubins_.emplace_back(image);
      for (kernel* const found : its_kernels) found->cubins[image.target] = &kept;
    }
    return has_cubin || has_ptx;
  }

  /// What a file's own cubins hold is not yet what runs.
  void take_link(const std::vector<binary::nvidia::image>& linked) {
    for (auto& [name, entry] : kernels_) entry.cubins.clear();
    for (const binary::nvidia::image& image : linked) {
      if (image.kind != binary::nvidia::image_kind::cubin) continue;
      const binary::nvidia::image& kept = cubins_.emplace_back(image);
      for (auto& [name, entry] : kernels_) entry.cubins[image.target] = &kept;
    }
  }

  /// Other than the driver's own, for printf, assert and the heap.
  static bool is_foreign_function(std::string_view name, const ptx_image& user) {
    const auto is_it = [&](const ptx::definition& each) {
      return each.name == name && each.what != ptx::definition::kind::variable;
    };
    return name != "vprintf" && name != "__assertfail" && name != "malloc" && name != "free" &&
           std::any_of(user.parsed.externals.begin(), user.parsed.externals.end(), is_it);
  }

  void add_ptx(const ptx_image& image, std::set<kernel*>& found) {
    for (const ptx::definition& defined : image.parsed.definitions) {
      if (defined.is_visible) exported_[defined.name].push_back({&image, &defined});
      if (defined.what != ptx::definition::kind::kernel) continue;
      kernel& entry = kernel_named(defined.name);
      entry.ptx.push_back({&image, &defined});
      found.insert(&entry);
    }
  }

  void add_cubin(std::string_view cubin, std::set<kernel*>& found) {
    for (const binary::elf_function& function : binary::elf_file(cubin).functions()) {
      if (!function.is_defined) continue;
      machine_functions_.emplace(function.name);
      if (function.is_cuda_kernel) found.insert(&kernel_named(function.name));
    }
  }

  kernel& kernel_named(std::string_view entry_name) {
    auto& [name, found] = *kernels_.try_emplace(std::string(entry_name)).first;
    found.entry_name = name;
    found.owner = this;
    return found;
  }

  /// In the image itself, or else in another file's, for the nearest architecture that is not later. Null for what the
  /// driver supplies, such as vprintf.
  [[nodiscard]] ptx_definition resolve(std::string_view name, const ptx_image& user) const {
    if (const auto own = user.by_name.find(name); own != user.by_name.end()) return {&user, own->second};
    ptx_definition best{};
    const auto others = exported_.find(name);
    if (others == exported_.end()) return best;
    for (const ptx_definition& other : others->second) {
      if (user.target < other.image->target) continue;
      if (best.image == nullptr || best.image->target < other.image->target) best = other;
    }
    return best;
  }

  std::deque<ptx_image> images_;
  std::deque<binary::nvidia::image> cubins_;
  bool is_optimised_in_link_ = false;
  std::map<std::string, kernel, std::less<>> kernels_;
  std::unordered_map<std::string_view, std::vector<ptx_definition>> exported_;
  std::set<std::string, std::less<>> machine_functions_;
};

}  // namespace ktest::detail::codegen
