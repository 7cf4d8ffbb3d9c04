// Puts a module on the device when one of its kernels or variables is first needed.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include <ktest/binary/common/kernel_name.hpp>
#include <ktest/sim/runtime/loaded_kernel.hpp>
#include <ktest/sim/runtime/registry.hpp>
#include <ktest/sim/runtime/reporter.hpp>

namespace ktest::detail::sim::runtime {

class loader {
 public:
  loader(address_space& memory, const device_model& model, reporter& findings)
      : memory_(memory), model_(model), findings_(findings) {}

  /// Throws `ptx::syntax_error` and `binary::malformed`.
  program& load(const code_module& home) { return entry_for(home).loaded->linked; }

  void unload(const code_module& home) { modules_.erase(home.number); }

  [[nodiscard]] std::shared_ptr<loaded_kernel> find_kernel(const announced& wanted) {
    entry& home = entry_for(*wanted.home);
    std::shared_ptr<loaded_kernel>& known = home.kernels[wanted.number];
    if (known) return known;
    const kernel* const code = home.loaded->linked.find_kernel(wanted.name);
    if (code == nullptr) refuse_missing(home, "the kernel " + binary::reported_name(wanted.name));
    return known = std::make_shared<loaded_kernel>(home.loaded, *code, model_);
  }

  [[nodiscard]] allocation& find_variable(const code_module& owner, const std::string& name) {
    entry& home = entry_for(owner);
    allocation* const found = home.loaded->linked.find_variable(name);
    require(found != nullptr || !home.is_complete, cudaErrorInvalidSymbol);
    if (found == nullptr) refuse_missing(home, "the variable " + name);
    return *found;
  }

  void bind_managed_variables(const code_module& home) {
    for (const managed_variable& each : home.managed) *each.pointer = find_variable(home, each.name).whole.bytes;
  }

 private:
  struct entry {
    std::shared_ptr<loaded_module> loaded;
    bool has_only_machine_code;
    bool is_complete;
    std::map<std::uint64_t, std::shared_ptr<loaded_kernel>> kernels{};
    bool has_advised = false;
  };

  entry& entry_for(const code_module& home) {
    if (const auto known = modules_.find(home.number); known != modules_.end()) return known->second;
    image_choice images = home.images_for(model_);
    const bool is_complete = !images.chosen.empty() && !images.has_only_machine_code;
    auto loaded = std::make_shared<loaded_module>(std::move(images.chosen), memory_);
    return modules_[home.number] = {std::move(loaded), images.has_only_machine_code, is_complete};
  }

  /// Where a GPU would run machine code the simulator falls short. Otherwise a GPU would refuse too.
  [[noreturn]] void refuse_missing(entry& home, const std::string& what) {
    const std::string remedy = "compile it with " + flag_for_ptx(model_);
    if (home.has_only_machine_code) {
      findings_.report({finding_kind::unsupported, "machine code: the program holds no PTX of " + what, remedy});
    } else if (!std::exchange(home.has_advised, true)) {
      findings_.advise("the program holds no code of " + what + " that the " + std::string(model_.name) +
                       " can run: " + remedy + ", or choose another KTEST_SIM_DEVICE");
    }
    throw refusal(cudaErrorNoKernelImageForDevice);
  }

  address_space& memory_;
  const device_model& model_;
  reporter& findings_;
  std::map<std::uint64_t, entry> modules_;
};

}  // namespace ktest::detail::sim::runtime
