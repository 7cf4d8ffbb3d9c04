// A program made of hand-written PTX, and a toolkit whose tools are shell scripts that log their calls.
#pragma once

#include <doctest/doctest.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <deque>
#include <memory>
#include <string>
#include <vector>

#include <ktest/binary/embedded_code.hpp>
#include <ktest/codegen/codegen.hpp>
#include <ktest/support/file.hpp>
#include <ktest/support/glob.hpp>

#include "../binary/builders.hpp"

namespace selftest {

namespace codegen = ktest::detail::codegen;
namespace core = ktest::detail::core;
namespace support = ktest::detail::support;

inline std::string entry(const std::string& name, const std::string& body = "st.global.u32 [%rd1], %r1;") {
  return ".visible .entry " + name + "()\n{\n" + body + "\nret;\n}\n";
}

inline std::string ptx(unsigned architecture, const std::string& definitions, const std::string& target_suffix = "") {
  return image(1, architecture,
               ".version 8.0\n.target sm_" + std::to_string(architecture) + target_suffix + "\n" + definitions,
               target_suffix == "a" ? variant_a : 0, "-maxrregcount=32 ");
}

/// Like the real one it rejects an unknown instruction, frob, by its line; and it dies of crash without a word.
inline constexpr const char* discerning_ptxas = R"(
grep -n frob /proc/self/fd/0 | sed 's/:.*/; error   : Unknown frob/; s/^/ptxas input, line /' | grep . && exit 255
grep -q crash /proc/self/fd/0 && kill -9 $$
exit 0)";

class workbench {
 public:
  workbench() {
    REQUIRE(::mkdtemp(folder_.data()) != nullptr);
    REQUIRE(::mkdir((folder_ + "/bin").c_str(), 0700) == 0);
    settings.cuda_path = folder_;
    install("ptxas", discerning_ptxas);
  }
  workbench(const workbench&) = delete;
  workbench& operator=(const workbench&) = delete;
  ~workbench() {
    for (const char* file : {"/bin/ptxas", "/bin/cuobjdump", "/log"}) ::unlink((folder_ + file).c_str());
    for (const char* folder : {"/bin", ""}) ::rmdir((folder_ + folder).c_str());
  }

  [[nodiscard]] const std::string& folder() const { return folder_; }

  void install(const std::string& tool, const std::string& script) const {
    const support::descriptor file(::open((folder_ + "/bin/" + tool).c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0700));
    REQUIRE(support::write_all(file.number(), "#!/bin/sh\necho \"$*\" >> " + folder_ + "/log\n" + script + "\n"));
  }

  /// The arguments of each call of a tool.
  [[nodiscard]] std::vector<std::string> calls() const {
    const std::string log = support::read_file(folder_ + "/log").value_or("");
    const std::vector<std::string_view> lines = support::lines(log);
    return {lines.begin(), lines.end()};
  }

  /// Each source is a series of images; several are linked. Gives the module's wrapper.
  const void* add_module(const std::vector<std::string>& sources, const std::string& file = "program") {
    auto& added = code.modules.emplace_back();
    added.file = file;
    added.is_in_library = file != "program";
    for (const std::string& images : sources) added.sources.push_back(kept_.emplace_back(fat_binary(images)));
    return added.wrapper = &kept_.back();
  }

  /// Gives the address by which the host knows the kernel.
  const void* register_kernel(const std::string& entry_name, const void* wrapper) {
    const std::string& name = kept_.emplace_back(entry_name);
    registrations_.push_back({&name, name.c_str(), wrapper});
    return &name;
  }

  /// Made on first use, from all that was added before.
  codegen::checker& program() {
    if (!program_) program_ = codegen::make_checker(registrations_, settings, &code);
    return *program_;
  }

  codegen::verdict check(const core::code_test& test) { return program().check(test, {{"absent.cu", 10}}, limit); }
  codegen::verdict assemble(const void* kernel) { return program().assemble(kernel, {"absent.cu", 10}, limit); }

  ktest::detail::binary::embedded_code code;
  codegen::settings settings{};
  codegen::time_limit limit{60};

 private:
  std::string folder_ = "/tmp/ktest-toolkit-XXXXXX";
  std::deque<std::string> kept_;
  std::vector<core::kernel_registration> registrations_;
  std::unique_ptr<codegen::checker> program_;
};

}  // namespace selftest
