// Finds a test's subject among the program's kernels. A module is read when it is first needed, and only once.
#pragma once

#include <cstddef>
#include <exception>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <ktest/binary/common/embedded_module.hpp>
#include <ktest/binary/common/host_symbols.hpp>
#include <ktest/codegen/model/code_query.hpp>
#include <ktest/codegen/model/kernel_index.hpp>
#include <ktest/codegen/model/once.hpp>
#include <ktest/codegen/model/verdict.hpp>
#include <ktest/core/code_test.hpp>
#include <ktest/support/tables.hpp>

namespace ktest::detail::codegen {
inline namespace model {

/// One embedded module, as a vendor's code has read it.
class device_module {
 public:
  virtual ~device_module() = default;

  /// Maps each kernel's entry name to its position in the module.
  [[nodiscard]] virtual const support::name_index& entry_names() const = 0;
};

struct kernel_ref {
  std::string entry_name;
  device_module* owner;
  std::size_t position;
};

/// Each vendor derives from this, to read modules and to answer queries about their kernels.
class catalog {
 public:
  /// The arguments must outlive this. `problems` are those of files that could not be searched.
  catalog(const std::vector<binary::embedded_module>& stored, const std::vector<std::string>& problems,
          const std::vector<core::kernel_registration>& registrations, const char* compiler)
      : problems_(problems), registrations_(registrations), compiler_(compiler) {
    for (const binary::embedded_module& each : stored) {
      support::add_new(by_wrapper_, support::address_of(each.wrapper), modules_.size());
      modules_.add({each});
    }
    for (std::size_t position = 0; position < registrations.size(); ++position) {
      registered_.add(key_of(registrations[position].kernel), position);
      const std::size_t owner =
          support::position_of(by_wrapper_, support::address_of(registrations[position].fat_binary));
      if (owner != support::not_found && !support::has(files_with_tests_, stored[owner].file))
        files_with_tests_.push_back(stored[owner].file);
    }
  }
  virtual ~catalog() = default;

  /// Tells of a query that an upcoming test will make, so that work can be shared. Throws as `query` does.
  virtual void announce(const core::subject& /*subject*/, const code_query& /*asked*/, std::size_t /*test*/,
                        const time_limit& /*limit*/) {}

  /// Throws `failed` or `skipped` if the subject cannot be found.
  [[nodiscard]] virtual query_result query(const core::subject& subject, const code_query& asked,
                                           const time_limit& limit) = 0;

 protected:
  /// Returns the numbers of at least one kernel. A template that several files instantiate gives every copy, since the
  /// runtime may launch any of them. Throws `failed` and `skipped`.
  [[nodiscard]] std::vector<std::size_t> find(const core::subject& subject, const time_limit& limit,
                                              std::vector<std::string>& notes) {
    if (subject.what == core::subject::kind::kernels) return matching(subject.name, limit, notes);
    std::vector<std::size_t> found;
    for (const std::size_t position : registered_.find_all(key_of(subject.kernel))) {
      for (const std::size_t copy : by_registration(registrations_[position], limit)) {
        if (!support::has(found, copy)) found.push_back(copy);
      }
    }
    return found.empty() ? by_host_symbol(subject.kernel, limit) : found;
  }

  [[nodiscard]] const kernel_ref& kernel_at(std::size_t number) const { return kernels_[number]; }

  /// Throws `failed` and `skipped`.
  virtual device_module& read(const binary::embedded_module& stored, const time_limit& limit) = 0;

  [[nodiscard]] static failed unreadable(const binary::embedded_module& stored, const std::exception& error,
                                         const char* known_toolkits) {
    return {"the device code in " + stored.file + " cannot be read",
            std::string(error.what()) +
                "\nthe file is damaged, or from a toolkit that ktest does not know: build it again, with " +
                known_toolkits};
  }

 private:
  struct module_slot {
    const binary::embedded_module& stored;
    once reading{};
    device_module* code = nullptr;
    std::size_t first_kernel = 0;
  };

  /// The kernels of one file, of all files but the vendors' libraries, or of those libraries.
  struct scope {
    std::vector<std::size_t> kernels{};
    std::vector<std::string> notes{};
    kernel_index by_name{};
    support::name_index by_symbol{};
    bool has_names = false;
  };
  static constexpr const char* own_code = "";
  static constexpr const char* vendors_code = "vendors' libraries";

  static std::string key_of(const void* kernel) { return std::to_string(support::address_of(kernel)); }

  const module_slot& opened(module_slot& slot, const time_limit& limit) {
    slot.reading.run(limit, [&] {
      slot.code = &read(slot.stored, limit);
      slot.first_kernel = kernels_.size();
      for (std::size_t count = slot.code->entry_names().size(); count > 0; --count) kernels_.emplace();
      slot.code->entry_names().visit_from("", [&](const std::string& name, std::size_t position) {
        kernels_[slot.first_kernel + position] = {name, slot.code, position};
        return true;
      });
    });
    return slot;
  }

  /// A module that cannot be read might hold the kernel that is sought. That is an error if it is in the executable or
  /// in a library of tests, and otherwise a note.
  scope& scope_named(const std::string& name, const time_limit& limit) {
    if (scope* const known = scopes_.find(name)) return *known;
    scope found;
    for (module_slot& slot : modules_) {
      if (name != slot.stored.file && name != (slot.stored.is_vendors() ? vendors_code : own_code)) continue;
      const bool is_foreign =
          slot.stored.is_in_library && name != slot.stored.file && !support::has(files_with_tests_, slot.stored.file);
      std::string problem;
      try {
        const std::size_t first = opened(slot, limit).first_kernel;
        for (std::size_t position = 0; position < slot.code->entry_names().size(); ++position)
          found.kernels.push_back(first + position);
        continue;
      } catch (const failed& error) {
        if (!is_foreign) throw;
        problem = error.detail.substr(0, error.detail.find('\n'));
      } catch (const skipped& reason) {
        if (!is_foreign) throw;
        problem = reason.what();
      }
      const std::string note = "could not search " + slot.stored.file + ": " + problem;
      if (!support::has(found.notes, note)) found.notes.push_back(note);
    }
    return scopes_.find_or_add(name, std::move(found));
  }

  const kernel_index& names_in(const std::string& name, const time_limit& limit, std::vector<std::string>& notes) {
    scope& searched = scope_named(name, limit);
    if (!std::exchange(searched.has_names, true)) {
      for (const std::size_t kernel : searched.kernels) searched.by_name.add(kernels_[kernel].entry_name, kernel);
    }
    for (const std::string& note : searched.notes) notes.push_back(note);
    return searched.by_name;
  }

  std::vector<std::size_t> with_symbol(const std::string& name, const std::string& symbol, const time_limit& limit) {
    scope& searched = scope_named(name, limit);
    for (std::size_t next = searched.by_symbol.size(); next < searched.kernels.size(); ++next) {
      searched.by_symbol.add(binary::read_mangled(kernels_[searched.kernels[next]].entry_name).symbol,
                             searched.kernels[next]);
    }
    return searched.by_symbol.find_all(binary::read_mangled(symbol).symbol);
  }

  /// The vendors' libraries take many seconds to read, so they are searched only if nothing else matches.
  std::vector<std::size_t> matching(const std::string& pattern, const time_limit& limit,
                                    std::vector<std::string>& notes) {
    const kernel_index& own = names_in(own_code, limit, notes);
    std::vector<std::size_t> found = own.matching(pattern);
    if (found.empty() && pattern.find_first_not_of("*?: ") != std::string_view::npos)
      found = names_in(vendors_code, limit, notes).matching(pattern);
    if (!found.empty()) return found;
    const std::vector<std::string> others = own.suggestions(pattern, 8);
    fail_to_find(
        "no kernel matches ktest::kernels(\"" + pattern + "\")",
        support::indent(support::join(notes, "\n"), "") +
            "the pattern must match a whole qualified name, and a template is in the program only once it is used\n" +
            (others.empty() ? "the program has no kernels"
                            : "the program has, for example:\n" + support::indent(support::join(others, "\n"), "  ")));
  }

  std::vector<std::size_t> by_registration(const core::kernel_registration& entry, const time_limit& limit) {
    const std::size_t owner = support::position_of(by_wrapper_, support::address_of(entry.fat_binary));
    if (owner == support::not_found) return by_symbol({entry.entry_name, own_code, true}, limit);
    const module_slot& slot = opened(modules_[owner], limit);
    const std::size_t position = slot.code->entry_names().find(entry.entry_name);
    if (position == support::not_found) not_in_program(entry.entry_name);
    return std::vector<std::size_t>(1, slot.first_kernel + position);
  }

  std::vector<std::size_t> by_host_symbol(const void* address, const time_limit& limit) {
    if (const binary::host_symbol* const symbol = host_symbols_.find(address)) return by_symbol(*symbol, limit);
    fail_to_find("the subject is not a kernel that ktest can name",
                 "the file that defines it does not include <ktest/ktest.hpp>, and the program has no symbol for it\n"
                 "include the header there, or do not strip the program, or use ktest::kernels(\"its_name\")");
  }

  std::vector<std::size_t> by_symbol(const binary::host_symbol& symbol, const time_limit& limit) {
    std::vector<std::size_t> found = with_symbol(symbol.file, symbol.name, limit);
    if (found.empty() && symbol.file == own_code) found = with_symbol(vendors_code, symbol.name, limit);
    if (found.empty()) not_in_program(symbol.name, scope_named(symbol.file, limit).notes);
    if (found.size() > 1 && symbol.is_local) {
      throw failed(
          "several files have a kernel " + binary::kernel_name(symbol.name) + ", and it is unknown which is meant",
          "include <ktest/ktest.hpp> in the file that defines it, or check them all with ktest::kernels");
    }
    return found;
  }

  [[noreturn]] void not_in_program(const std::string& entry_name, const std::vector<std::string>& notes = {}) const {
    fail_to_find("the program has no device code for " + binary::kernel_name(entry_name),
                 support::indent(support::join(notes, "\n"), "") + "the subject must be a __global__ function that " +
                     compiler_ + " compiled into this program");
  }

  [[noreturn]] void fail_to_find(const std::string& heading, std::string remedy) const {
    for (const std::string& problem : problems_) remedy.insert(0, "could not search " + problem + "\n");
    throw failed(heading, remedy);
  }

  const std::vector<std::string>& problems_;
  const std::vector<core::kernel_registration>& registrations_;
  const char* compiler_;
  support::stable_list<module_slot> modules_;
  support::stable_list<kernel_ref> kernels_;  // of the modules that have been read
  support::number_index by_wrapper_;
  support::name_index registered_;  // by the kernel's address on the host
  std::vector<std::string> files_with_tests_;
  binary::host_symbols host_symbols_;
  support::stable_map<scope> scopes_;
};

}  // namespace model
}  // namespace ktest::detail::codegen
