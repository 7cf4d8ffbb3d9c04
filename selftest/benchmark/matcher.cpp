// ktest's matcher as a program, to be timed beside FileCheck: matcher DIRECTIVES_FILE INPUT_FILE.
// The exit status is 0 when the directives hold, 1 when they do not, and 2 when they could not be tried.
#include <cstdio>
#include <optional>
#include <string_view>
#include <system_error>

#include <ktest/match/match_impl.hpp>
#include <ktest/support/mapped_file.hpp>

namespace match = ktest::detail::match;

namespace {

int complain(const char* file, const match::diagnostic& problem, int status) {
  std::fprintf(stderr, "%s:%d: %s\n%s\n", file, problem.line + 1, problem.directive.c_str(), problem.message.c_str());
  return status;
}

/// The files are mapped, as FileCheck maps them: reading would take longer than most matching does.
int check(const char* directives_path, const char* input_path) {
  const ktest::detail::support::mapped_file directives(directives_path);
  const ktest::detail::support::mapped_file input(input_path);
  try {
    const std::optional<match::diagnostic> failure =
        match::script(directives.bytes(), match::dialect()).run(input.bytes());
    return failure ? complain(directives_path, *failure, 1) : 0;
  } catch (const match::diagnostic& mistake) {
    return complain(directives_path, mistake, 2);
  }
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc == 3) return check(argv[1], argv[2]);
  } catch (const std::system_error& error) {
    std::fprintf(stderr, "%s\n", error.what());
  }
  std::fputs("usage: matcher DIRECTIVES_FILE INPUT_FILE, both plain files\n", stderr);
  return 2;
}
