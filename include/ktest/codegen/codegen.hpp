// All that the runner uses of this folder. implementation.hpp defines it.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/codegen/model/settings.hpp>
#include <ktest/codegen/model/snapshot_writer.hpp>
#include <ktest/codegen/model/verdict.hpp>
#include <ktest/core/code_test.hpp>

namespace ktest::detail::binary {
struct embedded_code;
}

namespace ktest::detail::codegen {

/// Runs tests of generated code. It reads a module only when a test needs it, and only once.
class checker {
 public:
  virtual ~checker() = default;

  /// These announce tests that will run, so that one run of ptxas can serve them all. They change no verdict.
  virtual void will_check(const core::code_test& test) = 0;
  virtual void will_assemble(const void* device_test) = 0;

  /// Runs a KTEST_EXPECT_* test.
  [[nodiscard]] virtual verdict check(core::code_test test, const test_site& site, const time_limit& limit) = 0;

  /// Runs one file of a KTEST_COMPILE_SUITE. `common` holds the suite's own options.
  [[nodiscard]] virtual verdict check_suite_file(const std::string& path, std::vector<core::expectation> common,
                                                 const test_site& site, const time_limit& limit) = 0;

  /// Assembles a device test that is not launched. It fails, or is skipped with a reason that says how far it got.
  [[nodiscard]] virtual verdict assemble(const void* device_test, core::location where, const time_limit& limit) = 0;

  /// What --show prints for a device test, and for all kernels. These verdicts have only listings and notes.
  [[nodiscard]] virtual verdict list(const void* device_test, const time_limit& limit) = 0;
  [[nodiscard]] virtual verdict list_all_resources(const time_limit& limit) = 0;
};

/// It checks the device code of this process, unless other `code` is given, which must outlive it.
[[nodiscard]] std::unique_ptr<checker> make_checker(const std::vector<core::kernel_registration>& kernels,
                                                    const settings& chosen,
                                                    const binary::embedded_code* code = nullptr);

/// The files of a KTEST_COMPILE_SUITE: each one's path below the suite's folder, in order, and that folder.
struct suite_files {
  std::string folder;
  std::vector<std::string> paths;
};

/// Returns at least one file, or throws `failed`.
[[nodiscard]] suite_files find_suite_files(core::location suite, const std::string& folder,
                                           const std::string& source_root);

/// Resolves a path that starts at the folder of a test's file. Throws `failed`.
[[nodiscard]] std::string path_from_test(core::location test, const std::string& path, const std::string& source_root);

[[nodiscard]] std::unique_ptr<snapshot_writer> make_snapshot_writer();

/// KTEST_CHECK_TEXT, on a device such as 90 for sm_90. `is_truncated` says that a stream dropped part of the text.
[[nodiscard]] text_verdict check_text(std::string_view text, bool is_truncated,
                                      const std::vector<core::expectation>& written, unsigned architecture);

/// Whether the program's device code may call malloc. The vendors' libraries, and code that cannot be read, are left
/// out.
[[nodiscard]] bool uses_kernel_heap();

/// The view that --show calls by this name.
[[nodiscard]] std::optional<core::view> find_view(std::string_view name);

/// Whether --arch accepts the name, as it does "sm_90a" and "gfx90a".
[[nodiscard]] bool is_architecture(std::string_view name);

/// The name that the author wrote, such as "copy<float, 4>", for a kernel's mangled name.
[[nodiscard]] std::string kernel_name(std::string_view entry_name);

}  // namespace ktest::detail::codegen
