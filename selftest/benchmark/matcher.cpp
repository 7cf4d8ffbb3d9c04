// ktest's matcher as a program, to be timed beside FileCheck: matcher DIRECTIVES_FILE INPUT_FILE.
// The exit status is 0 when the directives hold, 1 when they do not, and 2 when they could not be tried.
#include <cstdio>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include <ktest/match/match.hpp>
#include <ktest/support/file.hpp>

namespace match = ktest::detail::match;

namespace {

int complain(const char* file, const match::diagnostic& problem, int status) {
  std::fprintf(stderr, "%s:%d: %s\n%s\n", file, problem.line + 1, problem.directive.c_str(), problem.message.c_str());
  return status;
}

match::prefix_role only_check(std::string_view prefix) {
  return prefix == "CHECK" ? match::prefix_role::active : match::prefix_role::unknown;
}

}  // namespace

int main(int argc, char** argv) {
  const auto argument = [&](int index) {
    return argc == 3 ? ktest::detail::support::read_file(argv[index]) : std::nullopt;
  };
  const std::optional<std::string> directives = argument(1);
  const std::optional<std::string> input = argument(2);
  if (!directives || !input) {
    std::fputs("usage: matcher DIRECTIVES_FILE INPUT_FILE, both readable\n", stderr);
    return 2;
  }
  const auto parsed = match::parse(*directives, only_check);
  if (const auto* const mistake = std::get_if<match::diagnostic>(&parsed)) return complain(argv[1], *mistake, 2);
  const std::optional<match::diagnostic> failure = match::run(*std::get_if<match::script>(&parsed), *input);
  return failure ? complain(argv[1], *failure, 1) : 0;
}
