// The evidence in the code objects that hipcc embedded in this program.
#pragma once

#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <ktest/codegen/amd_module.hpp>
#include <ktest/codegen/catalog.hpp>
#include <ktest/codegen/evidence.hpp>

namespace ktest::detail::codegen {

class amd_code {
 public:
  amd_code(const binary::embedded_code& embedded, const std::vector<core::kernel_registration>& registrations,
           const settings& chosen)
      : further_(further_architectures(chosen)),
        catalog_(embedded.amd_modules, embedded.problems, registrations, read) {}

  /// Throws `failed` and `skipped` when the subject cannot be found.
  [[nodiscard]] evidence examine(const core::subject& subject, const inquiry& asked, const time_limit& limit) {
    const std::vector<const amd_module::kernel_type*> kernels = catalog_.kernels_of(subject, limit);
    const bool wants_specimens = asked.wanted_for != inquiry::purpose::assemble;
    if (wants_specimens && facts_of(asked.looked_at).owner == view_facts::vendor::nvidia) {
      throw skipped("the program holds AMD's code, which has no " + std::string(facts_of(asked.looked_at).noun));
    }
    evidence found;
    for (const amd_module::kernel_type* const kernel : kernels) {
      for (const amd_module::variant& each : kernel->variants) {
        found.present.insert(each.code->target());
        if (wants_specimens && asked.applies(each.code->target())) add_specimen(each, asked, found, limit);
      }
      for (const std::string& name : kernel->owner->unread()) {
        if (wants_specimens) found.notes.insert("not checked for " + name + ", which is no one architecture's code");
      }
    }
    for (const binary::architecture target : further_) {
      if (!target.is_amd || found.present.count(target) != 0) continue;
      found.notes.insert("not compiled for " + target.name() + ": build with --offload-arch=" + target.name());
    }
    return found;
  }

 private:
  static std::unique_ptr<amd_module> read(const binary::embedded_module& stored, const time_limit& /*limit*/) {
    try {
      return std::make_unique<amd_module>(stored);
    } catch (const binary::malformed& error) {
      throw unreadable(stored, error, "HIP 5.2 or later");
    }
  }

  static void add_specimen(const amd_module::variant& each, const inquiry& asked, evidence& found,
                           const time_limit& limit) {
    const std::string name = binary::reported_name(each.facts->name);
    specimen made{each.features.empty() ? name : name + " (" + each.features.substr(1) + ")", each.code->target()};
    found.attempt(made.name, made.target, [&] {
      if (asked.wanted_for == inquiry::purpose::check && !each.code->facts().is_optimised)
        throw skipped(built_without_optimising);
      if (asked.looked_at == view::resources) {
        made.kernels = {each.code->resources(*each.facts, limit)};
        made.kernels.front().name = made.name;
      } else {
        binary::amd::amdgcn_text code = each.code->text(each.facts->name, limit);
        made.text = std::move(code.text);
        made.does_nothing = each.code->does_nothing(*each.facts);
        if (code.has_unknown_callee)
          found.notes.insert(name + " calls through a pointer, and that callee was not checked");
      }
      found.specimens.push_back(made);
    });
  }

  std::set<binary::architecture> further_;
  catalog<amd_module> catalog_;
};

}  // namespace ktest::detail::codegen
