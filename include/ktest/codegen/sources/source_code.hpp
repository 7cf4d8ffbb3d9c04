// Answers queries about a source that is compiled when its test runs. A listing holds the whole file.
#pragma once

#include <string>
#include <utility>

#include <ktest/codegen/evaluate/run_code_test.hpp>
#include <ktest/codegen/sources/amd_source.hpp>
#include <ktest/codegen/sources/comment_scanner.hpp>
#include <ktest/codegen/sources/inherited_build.hpp>
#include <ktest/codegen/sources/ir.hpp>
#include <ktest/codegen/sources/nvidia_source.hpp>

namespace ktest::detail::codegen::sources {

class source_code final : public evaluate::code_provider {
 public:
  /// The arguments must outlive this.
  source_code(const source_file& source, const inherited_build& inherited, const settings& chosen,
              const time_limit& limit)
      : source_(source),
        inherited_(inherited),
        settings_(chosen),
        build_(source_, chosen, limit),
        nvidia_(source_, build_, chosen, limit),
        amd_(source_.name, limit) {}

  [[nodiscard]] query_result query(const code_query& asked, const evaluate::expectations& wanted) override {
    const compiler_flags flags = flags_for(wanted);
    const bool is_ptx = source_.written_in == language::ptx;
    if (is_ptx && asked.looked_at == view::ir) throw failed("a PTX source has no LLVM IR", "look at its PTX instead");
    require_code(asked.looked_at, wanted);

    query_result found;
    found.architectures = is_ptx ? ptx_targets(asked.looked_at)
                                 : source_targets(inherited_.architectures, is_for_amd(flags), asked.looked_at, wanted);
    support::stable_list<compilation> jobs;
    for (const architecture target : found.architectures) {
      if (!asked.applies(target) || !exists_for(asked.looked_at, target)) continue;
      found.attempt(source_.name, target, [&] { jobs.add(job_for(target, asked.looked_at, flags)); });
    }
    if (found.architectures.empty()) found.architectures = inherited_.architectures;
    if (!is_ptx) build_.prepare(jobs);
    for (const compilation& job : jobs) {
      found.attempt(source_.name, job.target, [&] { add_listing(job, asked.looked_at, wanted, found); });
    }
    return found;
  }

 private:
  static compiler_flags own_flags(const evaluate::expectations& wanted) {
    compiler_flags flags;
    for (const core::expectation& each : wanted.written()) {
      if (evaluate::role_of(each) == evaluate::role::flags)
        flags = overrule(flags, read_flags(words_of(each.text, evaluate::spelling_of(each)), each.folder));
    }
    return flags;
  }

  /// A source without code always compiles, so only a test that expects an error would fail by itself.
  void require_code(view looked_at, const evaluate::expectations& wanted) const {
    if (support::trim(source_.text).empty()) return;  // add_listing reports that
    const auto adds_code = [](const compiler_flag& flag) { return flag.is("-include"); };
    if (looked_at == view::errors || has_code(source_.text) || support::any_of(own_flags(wanted), adds_code)) return;
    throw failed(
        "the source holds no code, so there is nothing to check",
        source_.name + " holds only comments\nktest::source takes the code itself; to compile a file, use ktest::file");
  }

  [[nodiscard]] compiler_flags flags_for(const evaluate::expectations& wanted) const {
    compiler_flags flags = overrule(inherited_.flags, own_flags(wanted));
    for (const compiler_flag& flag : flags) {
      if (flag.known == nullptr || flag.known->compilers != known_flag::suits::none) continue;
      throw failed("the flag " + std::string(flag.known->name) + " chooses an architecture",
                   "name it in ktest::arch, in a suite's ONLY, or in --arch, so that the checks know it too");
    }
    return flags;
  }

  [[nodiscard]] bool is_for_amd(const compiler_flags& flags) const {
    for (const compiler_flag& flag : flags) {
      if (flag.is("--target")) return support::starts_with(flag.value, "amdgcn");
    }
    const auto is_amd = [](architecture target) { return target.is_amd; };
    return source_.written_in == language::hip ||
           (!inherited_.architectures.empty() && support::all_of(inherited_.architectures, is_amd));
  }

  /// A PTX source is checked under the target that it names. It is assembled for the program's architectures that it
  /// suits, or else for that target.
  [[nodiscard]] architecture_set ptx_targets(view looked_at) const {
    const architecture_range named = stated_target(source_.text);
    const architecture stated = named ? named.first : default_nvidia_target;
    architecture_set targets;
    for (const architecture target : inherited_.architectures) {
      if (looked_at != view::ptx && stated.ptx_serves(target)) targets.add(target);
    }
    if (targets.empty()) targets.add(stated);
    return targets;
  }

  [[nodiscard]] compilation job_for(architecture target, view looked_at, const compiler_flags& flags) const {
    const bool is_opencl = source_.written_in == language::opencl;
    const family needed = is_opencl || looked_at == view::ir ? family::clang
                          : target.is_amd                    ? family::hip
                                                             : family::cuda;
    const bool is_ptx = source_.written_in == language::ptx;
    const output_kind wanted = looked_at == view::ir                                ? output_kind::ir
                               : shows_messages(looked_at) && !is_opencl && !is_ptx ? output_kind::object
                                                                                    : output_kind::device_code;
    return {is_ptx ? compiler{} : choose_compiler(needed, settings_, inherited_.command), is_opencl, target, wanted,
            flags};
  }

  void add_listing(const compilation& job, view looked_at, const evaluate::expectations& wanted, query_result& found) {
    if (support::trim(source_.text).empty())
      throw failed("the source is empty, so there is nothing to check", source_.name + " holds only white space");
    step_result step =
        source_.written_in == language::ptx ? step_result{true, "", {}, source_.text} : build_.compiled(job);
    if (shows_messages(looked_at)) return add_messages(job, std::move(step), looked_at, found);
    if (!step.succeeded) throw does_not_compile(step);
    if (looked_at == view::ir)
      return static_cast<void>(found.listings.add(ir_listing(source_.name, job.target, step.product)));
    if (job.target.is_amd) return amd_.add_listing(job, step.product, looked_at, found);
    architecture_set targets;
    targets.add(job.target);
    if (source_.written_in == language::ptx && looked_at == view::ptx) targets = ptx_targets(view::sass);
    nvidia_.add_listing(job, std::move(step.product), targets, looked_at, wanted.needs_empty_lines(), found);
  }

  static failed does_not_compile(const step_result& step) {
    return {"the source does not compile", support::first_lines(step.printed, most_message_lines)};
  }

  void add_messages(const compilation& job, step_result step, view looked_at, query_result& found) {
    if (step.succeeded && job.wanted == output_kind::device_code && !job.target.is_amd) {
      step = nvidia_.with_assembly(job, std::move(step));
    }
    if (step.succeeded) found.assembled_for.add(job.target);
    if (looked_at == view::messages && !step.succeeded) throw does_not_compile(step);
    if (looked_at == view::errors && step.succeeded) {
      throw failed("the source compiles, though it must not",
                   step.messages.text.empty() ? "the compiler printed nothing"
                                              : support::first_lines(step.printed, most_message_lines));
    }
    found.listings.add({source_.name, job.target, step.messages.text, {}, false, step.messages.text_without_errors});
  }

  const source_file& source_;
  const inherited_build& inherited_;
  const settings& settings_;
  source_build build_;
  nvidia_source nvidia_;
  amd_source amd_;
};

}  // namespace ktest::detail::codegen::sources
