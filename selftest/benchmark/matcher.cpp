// ktest's matcher as a program, to be timed beside FileCheck: matcher DIRECTIVES_FILE INPUT_FILE.
// The exit status is 0 when the directives hold, 1 when they do not, and 2 when they could not be tried.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <cstdio>
#include <optional>
#include <string_view>
#include <variant>

#include <ktest/match/match.hpp>
#include <ktest/support/descriptor.hpp>

namespace match = ktest::detail::match;

namespace {

/// Mapped until the program ends, as FileCheck maps its files: reading would take longer than most matching does.
std::optional<std::string_view> map_file(const char* path) {
  const ktest::detail::support::descriptor file(::open(path, O_RDONLY | O_CLOEXEC));
  const off_t end = ::lseek(file.number(), 0, SEEK_END);
  if (end < 0) return std::nullopt;
  if (end == 0) return "";
  const auto size = static_cast<std::size_t>(end);
  const void* const start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.number(), 0);
  if (start == MAP_FAILED) return std::nullopt;
  return std::string_view(static_cast<const char*>(start), size);
}

int complain(const char* file, const match::diagnostic& problem, int status) {
  std::fprintf(stderr, "%s:%d: %s\n%s\n", file, problem.line + 1, problem.directive.c_str(), problem.message.c_str());
  return status;
}

match::prefix_role only_check(std::string_view prefix) {
  return prefix == "CHECK" ? match::prefix_role::active : match::prefix_role::unknown;
}

}  // namespace

int main(int argc, char** argv) {
  const auto directives = argc == 3 ? map_file(argv[1]) : std::nullopt;
  const auto input = argc == 3 ? map_file(argv[2]) : std::nullopt;
  if (!directives || !input) {
    std::fputs("usage: matcher DIRECTIVES_FILE INPUT_FILE, both plain files\n", stderr);
    return 2;
  }
  const auto parsed = match::parse(*directives, only_check);
  if (const auto* const mistake = std::get_if<match::diagnostic>(&parsed)) return complain(argv[1], *mistake, 2);
  const std::optional<match::diagnostic> failure = match::run(*std::get_if<match::script>(&parsed), *input);
  return failure ? complain(argv[1], *failure, 1) : 0;
}
