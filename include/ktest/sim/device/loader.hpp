// Loads a module onto the device when one of its kernels or variables is first needed.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include <ktest/sim/device/loaded_kernel.hpp>
#include <ktest/sim/device/registry.hpp>
#include <ktest/sim/device/reporter.hpp>

namespace ktest::detail::sim::device {

class loader {
 public:
  loader(address_space& memory, const device_model& model, reporter& findings)
      : memory_(memory), model_(model), findings_(findings) {}

  /// Throws `ptx::syntax_error` and `binary::malformed`.
  std::shared_ptr<loaded_module> load(const code_module& home) {
    if (auto known = modules_.find(home.number)) return known;
    auto loaded = std::make_shared<loaded_module>(home.source, model_, memory_);
    modules_.put(home.number, loaded);
    return loaded;
  }

  void unload(const code_module& home) {
    for (const std::uint64_t each : home.symbols) kernels_.erase(each);
    modules_.erase(home.number);
  }

  [[nodiscard]] std::shared_ptr<loaded_kernel> find_kernel(const registered_symbol& wanted) {
    if (auto known = kernels_.find(wanted.number)) return known;
    const std::shared_ptr<loaded_module> home = load(*wanted.home);
    const kernel* const code = home->linked.find_kernel(wanted.name);
    if (code == nullptr) fail_for_missing(*wanted.home, "the kernel " + binary::reported_name(wanted.name));
    auto loaded = std::make_shared<loaded_kernel>(home, *code, model_);
    kernels_.put(wanted.number, loaded);
    return loaded;
  }

  [[nodiscard]] allocation& find_variable(const code_module& home, const std::string& name) {
    const loaded_module& loaded = *load(home);
    if (allocation* const found = loaded.linked.find_variable(name)) return *found;
    require(loaded.choice.images.empty() || loaded.choice.has_only_machine_code, error::invalid_symbol);
    fail_for_missing(home, "the variable " + name);
  }

  void bind_managed_variables(code_module& home) {
    for (const managed_variable& each : home.managed) *each.pointer = find_variable(home, each.name).whole.bytes;
    home.binds_managed = true;
  }

 private:
  /// It is a finding where a GPU would have run machine code. Otherwise a GPU would fail too.
  [[noreturn]] void fail_for_missing(const code_module& home, const std::string& what) {
    const image_choice& choice = load(home)->choice;
    const std::string remedy = "compile it with " + choice.flags_for_ptx;
    if (choice.has_only_machine_code) {
      findings_.report({finding_kind::unsupported, "machine code: the program holds no PTX of " + what, remedy});
    } else if (!contains(advised_modules_, home.number)) {
      advised_modules_.push_back(home.number);
      findings_.advise("the program holds no code of " + what + " that the " + std::string(model_.name) +
                       " can run: " + remedy + ", or choose another KTEST_SIM_DEVICE");
    }
    throw api_error(error::no_code_for_device);
  }

  address_space& memory_;
  const device_model& model_;
  reporter& findings_;
  number_map<loaded_module> modules_;
  number_map<loaded_kernel> kernels_;
  number_list advised_modules_;
};

}  // namespace ktest::detail::sim::device
