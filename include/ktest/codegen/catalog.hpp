// From a test's subject to the program's kernels. A module is read when it is first needed, and only once.
#pragma once

#include <algorithm>
#include <cstddef>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include <ktest/binary/common/host_symbols.hpp>
#include <ktest/binary/common/kernel_name.hpp>
#include <ktest/binary/embedded_code.hpp>
#include <ktest/codegen/lazy.hpp>
#include <ktest/codegen/model/settings.hpp>
#include <ktest/codegen/model/verdict.hpp>
#include <ktest/codegen/name_index.hpp>
#include <ktest/core/code_test.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::codegen {

/// For a module that cannot be read. `known` are the toolkits whose code can.
[[nodiscard]] inline failed unreadable(const binary::embedded_module& stored, const std::exception& error,
                                       const char* known) {
  return {"the device code in " + stored.file + " cannot be read",
          std::string(error.what()) +
              "\nthe file is damaged, or from a toolkit that ktest does not know: build it again, with " + known};
}

/// `Module` is one vendor's. It has its kernels() by their entry names.
template <class Module>
class catalog {
 public:
  using kernel = typename Module::kernel_type;
  using reader = std::function<std::unique_ptr<Module>(const binary::embedded_module&, const time_limit&)>;

  /// `problems` are those of files that could not be searched.
  catalog(std::vector<binary::embedded_module> stored, std::vector<std::string> problems,
          const std::vector<core::kernel_registration>& registrations, reader read)
      : stored_(std::move(stored)), problems_(std::move(problems)), modules_(stored_.size()), read_(std::move(read)) {
    for (std::size_t index = 0; index < modules_.size(); ++index) by_wrapper_[stored_[index].wrapper] = index;
    for (const core::kernel_registration& entry : registrations) registered_[entry.kernel].push_back(entry);
  }

  /// At least one. A template that several files instantiate gives each copy, since the runtime may launch any.
  /// Throws `failed` and `skipped`.
  [[nodiscard]] std::vector<const kernel*> kernels_of(const core::subject& subject, const time_limit& limit) {
    if (subject.what == core::subject::kind::kernels) return matching(subject.name, limit);

    const auto registered = registered_.find(subject.kernel);
    if (registered == registered_.end()) return by_host_symbol(subject.kernel, limit);
    std::vector<const kernel*> found;
    for (const core::kernel_registration& entry : registered->second) {
      for (const kernel* const copy : by_registration(entry, limit)) {
        if (std::find(found.begin(), found.end(), copy) == found.end()) found.push_back(copy);
      }
    }
    return found;
  }

 private:
  using symbol_index = std::unordered_map<std::string, std::vector<const kernel*>>;

  const Module& module_at(std::size_t index, const time_limit& limit) {
    return *modules_[index].get(limit, [&] { return read_(stored_[index], limit); });
  }

  /// Visits the kernels of one executable or library, or with no name, of all. A module that cannot be read might hold
  /// the kernel that is sought, so its error is passed on.
  template <class Visit>
  void for_each_kernel(const std::string& file, const time_limit& limit, const Visit& visit) {
    std::vector<const Module*> all;
    for (std::size_t index = 0; index < modules_.size(); ++index) {
      if (file.empty() || stored_[index].file == file) all.push_back(&module_at(index, limit));
    }
    for (const Module* const code : all) {
      for (const auto& named : code->kernels()) visit(named.second);
    }
  }

  std::vector<const kernel*> matching(const std::string& pattern, const time_limit& limit) {
    if (!names_) {
      name_index<kernel> names;
      for_each_kernel("", limit, [&](const kernel& entry) { names.add(entry); });
      names_ = std::move(names);
    }
    std::vector<const kernel*> found = names_->matching(pattern);
    if (!found.empty()) return found;
    const std::vector<std::string> others = names_->suggestions(pattern, 8);
    not_found(
        "no kernel matches ktest::kernels(\"" + pattern + "\")",
        "the pattern must match a whole qualified name, and a template is in the program only once it is used\n" +
            (others.empty() ? "the program has no kernels"
                            : "the program has, for example:\n" + support::indent(support::join(others, "\n"), "  ")));
  }

  std::vector<const kernel*> by_registration(const core::kernel_registration& entry, const time_limit& limit) {
    const auto index = by_wrapper_.find(entry.fat_binary);
    if (index == by_wrapper_.end()) return by_symbol({entry.entry_name, "", true}, limit);
    const auto& kernels = module_at(index->second, limit).kernels();
    const auto found = kernels.find(entry.entry_name);
    if (found == kernels.end()) not_in_program(entry.entry_name);
    return {&found->second};
  }

  std::vector<const kernel*> by_host_symbol(const void* address, const time_limit& limit) {
    if (const binary::host_symbol* const symbol = host_symbols_.find(address)) return by_symbol(*symbol, limit);
    not_found("the subject is not a kernel that ktest can name",
              "the file that defines it does not include <ktest/ktest.hpp>, and the program has no symbol for it\n"
              "include the header there, or do not strip the program, or use ktest::kernels(\"its_name\")");
  }

  std::vector<const kernel*> by_symbol(const binary::host_symbol& symbol, const time_limit& limit) {
    if (symbols_by_file_.count(symbol.file) == 0) {
      symbol_index index;
      for_each_kernel(symbol.file, limit, [&](const kernel& entry) {
        index[binary::read_mangled(entry.entry_name).symbol].push_back(&entry);
      });
      symbols_by_file_[symbol.file] = std::move(index);
    }
    const std::vector<const kernel*>& found = symbols_by_file_[symbol.file][binary::read_mangled(symbol.name).symbol];
    if (found.empty()) not_in_program(symbol.name);
    if (found.size() > 1 && symbol.is_local) {
      throw failed(
          "several files have a kernel " + binary::kernel_name(symbol.name) + ", and it is unknown which is meant",
          "include <ktest/ktest.hpp> in the file that defines it, or check them all with ktest::kernels");
    }
    return found;
  }

  [[noreturn]] void not_in_program(const std::string& entry_name) const {
    not_found("the program has no device code for " + binary::kernel_name(entry_name),
              std::string("the subject must be a __global__ function that ") + Module::compiler +
                  " compiled into this program");
  }

  [[noreturn]] void not_found(const std::string& heading, std::string remedy) const {
    for (const std::string& problem : problems_) remedy.insert(0, "could not search " + problem + "\n");
    throw failed(heading, remedy);
  }

  std::vector<binary::embedded_module> stored_;
  std::vector<std::string> problems_;
  std::vector<lazy<std::unique_ptr<Module>>> modules_;  // as in stored_
  reader read_;
  std::unordered_map<const void*, std::size_t> by_wrapper_;
  std::unordered_map<const void*, std::vector<core::kernel_registration>> registered_;
  binary::host_symbols host_symbols_;
  std::unordered_map<std::string, symbol_index> symbols_by_file_;
  std::optional<name_index<kernel>> names_;
};

}  // namespace ktest::detail::codegen
