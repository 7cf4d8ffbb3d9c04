// The matcher against LLVM's FileCheck, whose path is in the environment variable FILECHECK.
// FILECHECK_SEED names the first seed, for trying other cases than the usual ones.
#include <doctest/doctest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/match/match.hpp>
#include <ktest/support/child.hpp>
#include <ktest/support/descriptor.hpp>
#include <ktest/support/text.hpp>

#include "generator.hpp"

namespace {

namespace match = ktest::detail::match;
namespace support = ktest::detail::support;
using selftest::match::generated_case;

support::descriptor file_holding(std::string_view content) {
  support::descriptor file(::memfd_create("case", MFD_CLOEXEC));
  if (!file.is_open() || !support::write_all(file.number(), content)) support::throw_errno("cannot write a case");
  ::lseek(file.number(), 0, SEEK_SET);
  return file;
}

std::string directives_of(const generated_case& sample) {
  std::string text;
  for (const auto& directive : sample.directives) text += directive.text + '\n';
  return text;
}

/// Every fifth case has options.
match::dialect options_for(std::uint64_t seed) {
  match::dialect options;
  if (seed % 10 == 3) options.match_full_lines = true;
  if (seed % 10 == 7) options.implicit_nots = {seed % 20 == 7 ? "ld" : "{{[3-4]}}"};
  return options;
}

std::vector<std::string> filecheck_arguments(std::uint64_t seed, int directives) {
  std::vector<std::string> words{"FileCheck", "--dump-input=never", "/dev/fd/" + std::to_string(directives)};
  const match::dialect options = options_for(seed);
  if (options.match_full_lines) words.emplace_back("--match-full-lines");
  for (const std::string& pattern : options.implicit_nots) words.push_back("--implicit-check-not=" + pattern);
  return words;
}

/// A case, and FileCheck at work on it.
struct filecheck_run {
  filecheck_run(const char* filecheck, std::uint64_t case_seed)
      : seed(case_seed),
        sample(selftest::match::generator(seed).make()),
        directives(file_holding(directives_of(sample))),
        input(file_holding(sample.input)),
        process({filecheck,
                 filecheck_arguments(seed, directives.number()),
                 {"FILECHECK_OPTS="},
                 input.number(),
                 -1,
                 -1,
                 {directives.number()}}) {}

  std::uint64_t seed;
  generated_case sample;
  support::descriptor directives;
  support::descriptor input;
  support::child process;
};

struct verdicts {
  int held = 0;
  int failed = 0;  // in the very directive that has the feature
};

void compare(filecheck_run& next, std::map<std::string, verdicts>& seen) {
  const std::string directives = directives_of(next.sample);
  std::optional<match::diagnostic> problem;
  bool is_malformed = false;
  try {
    problem = match::script(directives, options_for(next.seed)).run(next.sample.input);
  } catch (const match::diagnostic& mistake) {
    problem = mistake;
    is_malformed = true;
  }

  // FileCheck 19 never ends on some patterns. That fails the case, by the signal, rather than hanging the test.
  for (int waits = 0; waits < 50'000 && !next.process.has_ended(); ++waits) ::usleep(200);
  const support::ending theirs = next.process.kill();
  INFO("seed ", next.seed, "\n", directives, "on\n", next.sample.input, "FileCheck ", theirs.describe(),
       "; ktest says: ", problem ? problem->message : "it holds");
  // FileCheck's status is 2 for bad syntax. It finds undefined variables only later, with status 1.
  CHECK((theirs.signal == 0 && theirs.succeeded() == !problem && (theirs.status != 2 || is_malformed)));

  int line = 0;
  for (const auto& directive : next.sample.directives) {
    for (const std::string& feature : directive.features) {
      if (!problem) ++seen[feature].held;
      if (problem && !is_malformed && problem->line == line) ++seen[feature].failed;
    }
    ++line;
  }
}

}  // namespace

TEST_CASE("the matcher gives FileCheck's verdicts on 5000 generated cases") {
  const char* const filecheck = std::getenv("FILECHECK");
  REQUIRE_MESSAGE((filecheck != nullptr && ::access(filecheck, X_OK) == 0),
                  "set FILECHECK to the path of LLVM 19's FileCheck (Debian: llvm-19-tools, /usr/bin/FileCheck-19)");
  const char* const chosen_seed = std::getenv("FILECHECK_SEED");
  const auto first_seed = support::parse_integer<std::uint64_t>(chosen_seed != nullptr ? chosen_seed : "0");
  REQUIRE_MESSAGE(first_seed, "FILECHECK_SEED must be a number");

  std::map<std::string, verdicts> seen;
  std::deque<filecheck_run> running;  // several, since starting FileCheck takes nearly all of the time
  for (std::uint64_t count = 0; count < 5000 || !running.empty(); running.pop_front()) {
    while (count < 5000 && running.size() < 4) running.emplace_back(filecheck, *first_seed + count++);
    compare(running.front(), seen);
  }

  constexpr std::string_view features =
      "CHECK,-NEXT,-SAME,-EMPTY,-NOT,-DAG,-LABEL,-COUNT,{LITERAL},white space,regex,alternation,bounds,line edge,"
      "word edge,across lines,escaped letter,random regex,jumbled syntax,string definition,string use,$global,"
      "use on the defining line,numeric definition,any number,%u,%d,%x,%X,#,precision,==,+,-,parentheses,add,sub,mul,"
      "div,min,max,other bases,64 bits,@LINE";
  for (const std::string_view name : support::split(features, ',')) {
    const std::string feature(name);
    CAPTURE(feature);
    CHECK(seen[feature].held > 0);
    CHECK(seen[feature].failed > 0);
  }
}
