// Answers queries from the code objects that hipcc embedded in this program.
#pragma once

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include <ktest/binary/embedded_code.hpp>
#include <ktest/codegen/amd/module.hpp>
#include <ktest/codegen/model/catalog.hpp>

namespace ktest::detail::codegen::amd {

class program_code final : public catalog {
 public:
  program_code(const binary::embedded_code& embedded, const std::vector<core::kernel_registration>& registrations,
               const settings& chosen)
      : catalog(embedded.amd_modules, embedded.problems, registrations, "hipcc"),
        further_(further_architectures(chosen)) {}

  [[nodiscard]] query_result query(const core::subject& subject, const code_query& asked,
                                   const time_limit& limit) override {
    query_result found;
    const std::vector<std::size_t> kernels = find(subject, limit, found.notes);
    const bool needs_listings = asked.wanted_for != code_query::purpose::assemble;
    if (needs_listings && facts_of(asked.looked_at).owner == view_facts::vendor::nvidia) {
      throw skipped("the program holds AMD's code, which has no " + std::string(facts_of(asked.looked_at).noun));
    }
    for (const std::size_t number : kernels) {
      const auto& owner = *static_cast<const module_code*>(kernel_at(number).owner);
      for (const kernel_variant& each : owner.kernels().values()[kernel_at(number).position]) {
        found.architectures.add(each.code->target());
        if (needs_listings && asked.applies(each.code->target())) add_listing(each, asked, found, limit);
      }
      for (const std::string& name : owner.unread()) {
        if (needs_listings) found.notes.push_back("not checked for " + name + ", which is not a specific architecture");
      }
    }
    for (const architecture target : further_) {
      if (!target.is_amd || found.architectures.has(target)) continue;
      found.notes.push_back("not compiled for " + target.name() + ": build with --offload-arch=" + target.name());
    }
    return found;
  }

 private:
  device_module& read(const binary::embedded_module& stored, const time_limit& /*limit*/) override {
    try {
      return modules_.emplace(stored);
    } catch (const binary::malformed& error) {
      throw unreadable(stored, error, "HIP 5.2 or later");
    }
  }

  static void add_listing(const kernel_variant& each, const code_query& asked, query_result& found,
                          const time_limit& limit) {
    const std::string name = binary::reported_name(each.facts->name);
    code_listing listing{each.features.empty() ? name : name + " (" + each.features.substr(1) + ")",
                         each.code->target()};
    found.attempt(listing.name, listing.target, [&] {
      if (asked.wanted_for == code_query::purpose::check && !each.code->facts().is_optimised)
        throw skipped(built_without_optimising);
      if (asked.looked_at == view::resources) {
        listing.kernels.add(each.code->resources(*each.facts, limit)).name = listing.name;
      } else {
        binary::amd::amdgcn_text code = each.code->text(each.facts->name, limit);
        listing.text = std::move(code.text);
        listing.does_nothing = each.code->does_nothing(*each.facts);
        if (code.has_unknown_callee) found.note_unknown_callee(name);
      }
      found.listings.add(std::move(listing));
    });
  }

  architecture_set further_;
  support::stable_list<module_code> modules_;
};

}  // namespace ktest::detail::codegen::amd
