// The pattern language through its interface: verdicts, refusals and the words of both.
#include <doctest/doctest.h>

#include <clocale>
#include <cstddef>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include <ktest/match/match.hpp>
#include <ktest/support/text.hpp>

namespace {

namespace match = ktest::detail::match;
namespace support = ktest::detail::support;
using namespace std::string_literals;

struct as_on_sm_80 : match::dialect {
  [[nodiscard]] match::prefix_role role_of(std::string_view prefix) const override {
    if (prefix == "CHECK" || prefix == "SM80" || prefix == "SM80-PLUS") return match::prefix_role::active;
    return prefix == "SM90" ? match::prefix_role::inactive : match::prefix_role::unknown;
  }
};

match::script script_of(std::string_view directives) { return {directives, as_on_sm_80()}; }
match::script lone(std::string_view text, long long count = match::script::at_least_once) {
  return {text, count, as_on_sm_80()};
}
bool holds(std::string_view directives, std::string_view input) { return !script_of(directives).run(input); }

template <class Parse>
match::diagnostic thrown_by(const Parse& parse) {
  try {
    static_cast<void>(parse());
  } catch (const match::diagnostic& mistake) {
    return mistake;
  }
  FAIL("it was accepted");
  return {};
}

match::diagnostic refused(std::string_view directives) {
  return thrown_by([&] { return script_of(directives); });
}
match::diagnostic refused_alone(std::string_view text) {
  return thrown_by([&] { return lone(text); });
}

std::string message_of(const std::optional<match::diagnostic>& failure) { return failure ? failure->message : "holds"; }

std::string failure(std::string_view directives, std::string_view input) {
  return message_of(script_of(directives).run(input));
}

void check_says(const std::string& message, const std::string& words) {
  CHECK_MESSAGE(support::contains(message, words), "'", words, "' is not in: ", message);
}

std::string repeat(std::string_view text, std::size_t count) {
  std::string result;
  for (; count > 0; --count) result += text;
  return result;
}

struct contrast {
  std::string directives;
  std::string good;
  std::string bad;
};

void check_contrasts(std::initializer_list<contrast> rows) {
  for (const contrast& row : rows) {
    CAPTURE(row.directives);
    CHECK(failure(row.directives, row.good) == "holds");
    CHECK_FALSE(holds(row.directives, row.bad));
  }
}

struct mistake {
  std::string directives;  // with the mistake in the last line
  std::string cause;
  std::string remedy;
};

void check_mistakes(std::initializer_list<mistake> rows) {
  for (const mistake& row : rows) {
    CAPTURE(row.directives);
    const match::diagnostic problem = refused(row.directives);
    const auto lines = support::lines(row.directives);
    CHECK(problem.line == static_cast<int>(lines.size()) - 1);
    CHECK(problem.directive == std::string(support::trim(lines.back())));
    check_says(problem.message, row.cause);
    check_says(problem.message, row.remedy);
  }
}

}  // namespace

TEST_CASE("each directive holds where it should, and only there") {
  check_contrasts({
      {"CHECK: a\nCHECK: b", "a\nb", "b\na"},
      {"CHECK: a\nCHECK-NEXT: b", "a\nb", "a\n\nb"},
      {"CHECK: a\nCHECK-NEXT: b", "a\nb", "a b\nb"},
      {"CHECK: a\nCHECK-SAME: b", "a b", "a\nb"},
      {"CHECK: a\nCHECK-EMPTY:\nCHECK-NEXT: b", "a\n\nb", "a\n \nb"},
      {"CHECK: a\nCHECK-NOT: x\nCHECK: b", "x a b x", "a x b"},
      {"CHECK-COUNT-3: a", "a a\na a", "a\na"},
      {"CHECK-DAG: a\nCHECK-DAG: b\nCHECK-DAG: a", "b a a", "b a"},
      {"CHECK-DAG: a\nCHECK-NOT: x\nCHECK-DAG: b", "a b x", "b a"},
      {"CHECK-LABEL: f:\nCHECK: a\nCHECK-LABEL: g:", "f: a g:", "f: g: a"},
      {"CHECK{LITERAL}: [[a]] {{b}}", "[[a]] {{b}}", "a b"},
  });
}

TEST_CASE("variables carry text and numbers from one match to another") {
  check_contrasts({
      {"CHECK: ld [[R:%r[0-9]+]]\nCHECK: st [[[R]]]", "ld %r12\nst [%r12]", "ld %r12\nst [%r1]"},
      {"CHECK: add [[R:%r[0-9]+]], [[R]];", "add %r1, %r2;\nadd %r3, %r3;", "add %r1, %r12;"},
      {"CHECK: [[V:.+]];\nCHECK: ={{ ?}}[[V]]", "a.*;\n=a.*", "a.*;\n=abc"},
      {"CHECK-NOT: st [[R]]\nCHECK: ld [[R:r.]]", "st r1 ld r2", "st r2 ld r2"},
      {"CHECK: [[#%#x,A:]]\nCHECK: [[#A+1]]", "0xff 0x100", "0xff 256"},
      {"CHECK: [[#N:]]\nCHECK-COUNT-2: [[#N:N+1]]", "1 2 3", "1 2 2"},
      {"\n// a comment\nCHECK: [[@LINE]] [[#@LINE+1]]", "3 4", "1 2"},
      {"CHECK: a[[E:x*]]\nCHECK: [[E]]", "ax x", "a x"},
  });
}

TEST_CASE("CRLF, tabs and indentation change nothing") {
  check_contrasts({{"\r\n\t  CHECK:\ta  b\t\r\n  CHECK-NEXT: c{{$}}\r\n", "a\t b\r\nc\r\n", "ab\r\nc\r\n"}});
}

TEST_CASE("regular expressions are FileCheck's, not the C library's") {
  check_contrasts({
      {R"(CHECK: {{\<\t\>}})", "<t>", "a t\t"},
      {"CHECK: {{a{,2}x}}", "a{,2}x", "aax"},
      {"CHECK: {{[[:<:]]ld[[:>:]]}}", "a ld.v4", "old lds"},
      {R"(CHECK: x{{(a|b)\1}})", "xbb", "xab"},
      {"CHECK: a{{[^x]}}b", "a b", "a\nb"},
      {"CHECK: a{{[[:space:]]+}}b", "a\n b", "a\nx b"},
      {"CHECK: a{{.}}b\nCHECK: c", "a\0b\0c"s, "a\0\0b c"s},
      {"CHECK: [[A:a|ab]][[B:b?c]]\nCHECK: <[[A]]>", "abc <ab>", "abc <a>"},
      {"CHECK: [[A:c*|.]]c{{$}}\nCHECK: <[[A]]>", "acac\n<a>", "acac\n<>"},  // leftmost, which FileCheck 19 misses
  });
}

TEST_CASE("the program's locale changes no verdict") {
  const std::string before = std::setlocale(LC_ALL, nullptr);
  REQUIRE(std::setlocale(LC_ALL, "C.UTF-8") != nullptr);
  const bool two_bytes = holds("CHECK: <{{..}}>", "<\xc3\xa9>");
  const bool letter = holds("CHECK: {{[[:alpha:]]}}", "\xc3\xa9");
  const std::string after = std::setlocale(LC_ALL, nullptr);
  std::setlocale(LC_ALL, before.c_str());
  CHECK(two_bytes);
  CHECK_FALSE(letter);
  CHECK(after == "C.UTF-8");
}

TEST_CASE("many near misses, or one long line of them, change no verdict") {
  for (const char* const separator : {"\n", " "}) {
    const std::string noise = repeat("add r1, r2;"s + separator, 2000);
    check_contrasts({
        {"CHECK: add [[R:r[0-9]]], [[R]];", noise + "add r3, r3;", noise},
        {"CHECK: {{.*}}, r[[#%.2u,N:]];\nCHECK: [[#N+1]]", noise + "a, r41; 42", noise + "a, r41; 43"},
        {"CHECK: {{[[:<:]]}}dd {{[a-z]}}", noise + "dd r", noise},
        {"CHECK: <[[V:.]]>\nCHECK: r{{[0-9]}}[[V]]{{[xy]}}", "<\0>r1\0z"s + noise + "r1\0x"s, "<\0>r1\0z"s + noise},
    });
  }
}

TEST_CASE("inactive directives are left out") {
  CHECK(holds("SM80-PLUS: a\nSM90: x\nSM80-PLUS-NOT: b\nSM90-NOT: c\nSM80-COUNT-2: d", "a c d d"));
  CHECK_FALSE(holds("SM80-PLUS-NOT: b", "b"));
  CHECK(script_of("SM90: [[R:a]]\nSM90-NEXT: [[R]]").empty());
  CHECK_FALSE(script_of("SM90: a").has_positive_check());
  CHECK_FALSE(script_of("SM90: a\nCHECK-NOT: b").has_positive_check());
  CHECK(script_of("CHECK-NOT: b\nCHECK-DAG: a").has_positive_check());
}

TEST_CASE("a script forgets its variables between inputs") {
  const match::script checks = script_of("CHECK: =[[V:.]]\nCHECK: [[V]]");
  CHECK_FALSE(checks.run("=a a"));
  CHECK(checks.run("=b a"));
}

TEST_CASE("a run that would check nothing does not hold") {
  check_says(failure("SM90: a", "a"), "nothing was checked");
  check_says(failure("CHECK-NOT: a", ""), "the text is empty");
  check_says(refused("").message, "there is no directive");
  check_says(refused("\n // later\n").message, "there is no directive");
  check_mistakes({{"\n  // CHECK: a", "is a comment", "remove the '//'"}});
  CHECK(holds("// CHECK: x\nCHECK: a", "a"));
}

TEST_CASE("a line that is no directive is refused with its cause and remedy") {
  check_mistakes({
      {"CHECK: a\n  CHECK b", "no colon", "write 'CHECK:'"},
      {"CHECK-NOT : b", "no colon", "write 'CHECK-NOT:'"},
      {"CHECK-NXT: a", "unknown directive", "did you mean 'CHECK-NEXT'?"},
      {"CHEKC: a", "unknown directive", "did you mean 'CHECK'?"},
      {"check_not: a", "unknown directive", "did you mean 'CHECK-NOT'?"},
      {"sm_90-DAG: a", "unknown directive", "did you mean 'SM90-DAG'?"},
      {"SM80-PLUS-NTO: a", "unknown directive", "did you mean 'SM80-PLUS-NOT'?"},
      {"CHECK-DAG-NOT: a", "unknown directive", "one of -NEXT"},
      {"ld.global.v4", "not a directive", "write 'CHECK: '"},
      {"; CHECK: a", "not a directive", "'//'"},
      {"CHECK-COUNT-0: a", "needs a count", "CHECK-NOT:"},
      {"CHECK-COUNT: a", "needs a count", "CHECK-COUNT-4:"},
      {"CHECK{LITTERAL}: a", "unknown modifier", "{LITERAL}"},
      {"CHECK:", "pattern is empty", "-EMPTY"},
      {"CHECK: a\nCHECK-EMPTY: b", "takes no pattern", "-NEXT"},
      {"CHECK-NOT: a\rCHECK: b", "line break", "LF or CRLF"},
      {"SM90: a\nCHECK-NEXT: b", "need an earlier match", "put a 'CHECK:'"},
      {"CHECK-LABEL: [[A:a]]", "cannot define or use", "CHECK-SAME:"},
  });
}

TEST_CASE("a malformed pattern is refused with its cause and remedy, active or not") {
  check_mistakes({
      {"SM90: {{a(}}", "bad regular expression 'a('", R"(write \()"},
      {"CHECK: {{[a}}", "has no ']'", R"(write \[)"},
      {"CHECK: {{[z-a]}}", "bad regular expression", "POSIX"},
      {R"(CHECK-NOT: r{{\d+}})", R"(POSIX has no \d)", R"(write [0-9] for \d)"},
      {R"(CHECK: [[X:\S+]])", R"(POSIX has no \S)", "[[:space:]]"},
      {"CHECK: {{*a}}", "nothing to repeat", R"(put \ before)"},
      {"CHECK: {{a|}}", "is empty", "(x)?"},
      {"CHECK: {{.*?}}", "one repetition follows another", "as much as it can"},
      {"CHECK: {{a{2}}}", "a count has no '}'", "{{(x{2})}}"},
      {"CHECK: {{((a{255}){255})}}", "too large", "use * or +"},
      {"CHECK: {{a", "has no '}}'", "close"},
      {"CHECK: [[A", "has no ']]'", "close"},
      {"CHECK: [[A+1]]", "not a variable's name", "[[#...]]"},
      {"CHECK: [[#%f,A:]]", "not a format", "%u, %d, %x or %X"},
      {"CHECK: [[#2*3]]", "unexpected '*3'", "mul(a, b)"},
      {"CHECK: [[#pow(2,3)]]", "no function 'pow'", "add, sub"},
      {"CHECK: [[#A:]] [[#A]]", "in the directive that defines it", "CHECK-SAME:"},
      {"CHECK: [[#A:]] [[#%x,B:]]\nCHECK: [[#A+B]]", "mixes the formats", "[[#%u, ...]]"},
      {"CHECK: [[#A:]]\nCHECK: [[#%x,A:]]", "has the format %u", "another name"},
      {"CHECK: [[A:a]]\nCHECK: [[#A]]", "both a string variable and a numeric one", "[[A]]"},
  });
}

TEST_CASE("a pattern is taken up to each limit, and refused past it by that limit's name") {
  const auto nested = [](std::size_t depth, const std::string& inner) {
    return repeat("(", depth) + inner + repeat(")", depth);
  };
  const struct {
    std::string within, past, input, limit;
  } rows[] = {
      {repeat("a", 65536), repeat("a", 65537), repeat("a", 65536), "65536 bytes"},
      {"[[A:" + repeat("a", 1000) + "]]" + repeat("[[A]]", 64), "[[A:" + repeat("a", 1000) + "]]" + repeat("[[A]]", 65),
       repeat("a", 65000), "65536 bytes"},
      {"{{" + repeat(".", 1000) + "}}", "{{" + repeat(".", 60000) + "}}", repeat("a", 1000), "1000 parts"},
      {repeat("[[A:]]", 1000) + "a", repeat("[[A:]]", 1001), "a", "1000 parts"},
      {"{{" + nested(100, "a") + "}}", "{{" + nested(101, "a") + "}}", "a", "100 levels"},
      {"[[#" + nested(100, "7") + "]]", "[[#" + nested(101, "7") + "]]", "7", "100 levels"},
      {"[[#add(3,4)]]", "[[#" + repeat("add(", 10000) + "]]", "7", "100 levels"},
      {"{{((a+)+)+}}", "{{" + repeat("(", 40) + "a" + repeat(")+", 40) + "}}", "aa", "2000 choices"},
      {"{{(a{99}){100}b}}", "{{(a{100}){100}b}}", repeat("a", 9900) + "b", "10000 characters"},
      {"{{" + repeat("a{0,250}b", 8) + "}}", "{{(a{0,99}){0,99}b}}", repeat("ab", 8), "2000 choices"},
      {"{{((a*)*){9}b}}", "{{((a*)*){24}b}}", "aab", "1000 ways"},
      {"{{(^| )*a}}", "{{(([[:<:]]|[[:>:]]|^|$)*){3}a}}", " a", "1000 ways"},
      {"[[A:(a*)*]][[A]]b", "[[A:(a*)*]]" + repeat("[[A]]", 24), "aab", "1000 ways"},
  };
  for (const auto& row : rows) {
    CAPTURE(row.limit);
    CHECK(failure("CHECK: " + row.within, row.input) == "holds");
    check_says(refused("SM90: " + row.past).message, "past the limit of " + row.limit);
    check_says(refused_alone(row.past).message, "past the limit of " + row.limit);
  }
}

TEST_CASE("a loop over a back-reference is refused only where that may be empty") {
  check_mistakes({{R"(CHECK: {{(a*)(\1\1)*}})", "back-reference that may be empty", "match something"}});
  check_contrasts({{R"(CHECK: <{{(a+)(\1\1)*}}b)", "<aaab", "<b"}, {R"(CHECK: <{{(a*)(b\1)+}}>)", "<aba>", "<ab>"}});
}

TEST_CASE("terms that can share a text in exponentially many ways are matched, or stopped at the limit") {
  const std::string letters = repeat("a", 40);
  CHECK(holds("CHECK: <[[A:" + repeat("a?", 40) + "]]{{(a{40})}}>\nCHECK: ([[A]])", "<" + letters + "> ()"));
  check_says(failure("CHECK-NOT: <[[A:" + repeat("a*", 20) + "]]b[[A]]>", "<" + letters + "ba>"),
             "past the limit of 1000000 steps");
}

TEST_CASE("a very long misspelt name gets no suggestion") {
  const std::string name = repeat("N", 60000);
  const std::string message = refused("CHECK: [[" + name + "A:a]]\nCHECK: [[" + name + "B]]").message;
  check_says(message, "undefined variable");
  CHECK_FALSE(support::contains(message, "did you mean"));
}

TEST_CASE("an undefined variable is found before any input is seen") {
  check_mistakes({
      {"CHECK-NOT: [[R]]", "undefined variable 'R'", "[[R:regex]]"},
      {"CHECK: [[#N+1]]", "undefined variable 'N'", "[[#N:]]"},
      {"CHECK: [[REG:a]]\nSM90: [[RED]]", "undefined variable 'RED'", "did you mean 'REG'?"},
      {"SM90: [[R:a]]\nCHECK: [[R]]", "undefined variable 'R'", "applies wherever this one does"},
      {"CHECK-NOT: [[R:a]]\nCHECK: [[R]]", "undefined variable 'R'", "no -NOT"},
      {"CHECK: [[#N:]]\nCHECK: [[N]]", "undefined variable 'N'", "write [[#N]]"},
  });
}

TEST_CASE("arithmetic that has no answer fails, even in a -NOT") {
  check_says(failure("CHECK: [[#N:]]\nCHECK-NOT: [[#N-2]]", "1"), "-1 is negative");
  check_says(failure("CHECK: [[#N:]]\nCHECK-NOT: [[#div(1,N)]]", "0"), "division by zero");
  check_says(failure("CHECK: [[#N:]]\nCHECK-NOT: [[#mul(N,N)]]", repeat("9", 20)), "overflow");
  check_says(failure("CHECK: [[#N:]]", repeat("9", 40)), "overflow");
}

TEST_CASE("a failure shows its directive, the code, the nearest match and the variables") {
  const auto problem = script_of("\n  CHECK: ld [[R:%r[0-9]+]]\n  CHECK: st.global.v4 [[R]]\n")
                           .run("ld %r1\na\nb\nc\nd\ne\nf\nst.global.v2 %r1\nret\n");
  REQUIRE(problem);
  CHECK(problem->line == 2);
  CHECK(problem->directive == "CHECK: st.global.v4 [[R]]");
  CHECK(problem->message == R"(no match for 'st.global.v4 [[R]]'
   1 | ld %r1   <- the search starts here
   2 | a
   3 | b
 ...
   6 | e
   7 | f
   8 | st.global.v2 %r1   <- nearest match
   9 | ret
with R = '%r1')");
}

TEST_CASE("each kind of failure points at its place") {
  check_says(failure("CHECK: b\nCHECK: a", "a\nb"), "1 | a   <- a match, but too early");
  check_says(failure("CHECK: x\nCHECK-LABEL: g", "g\nx"), "2 | x   <- a match, but too late");
  check_says(failure("CHECK: a\nCHECK-NEXT: b", "a\n\nb"), "2 lines after the previous match, not on the next line");
  check_says(failure("CHECK-NOT: b", "a\nb"), "2 | b   <- found here");
  check_says(failure("CHECK-COUNT-3: a", "a\na"), "only 2 of 3 matches");
  check_says(failure("CHECK-DAG: a\nCHECK-DAG: a", "a"), "another -DAG has taken it");
}

TEST_CASE("a report clips a long line around the place, and shows control characters") {
  const std::string message = failure("CHECK-NOT: here", repeat("x", 5000) + "\x1b here" + repeat("y", 5000));
  CHECK(message.size() < 250);
  check_says(message, "| ...xxx");
  check_says(message, R"(x\x1b herey)");
  check_says(message, "yyy...");
}

TEST_CASE("a lone pattern is present, absent, or there an exact number of times") {
  const std::string_view code = "ld.v4 a; ld.v4\tb\nst.v4 aaaaa\n";
  CHECK_FALSE(lone("ld.v4  {{[b-z]}}").run(code));
  check_says(message_of(lone("st.v2").run(code)), "st.v4 aaaaa   <- nearest match");
  CHECK_FALSE(lone(".local", 0).run(code));
  check_says(message_of(lone("st", 0).run(code)), "found 'st' 1 time, but expected none");
  CHECK_FALSE(lone(".v4", 3).run(code));
  CHECK_FALSE(lone("[[C:a]][[C]]", 2).run(code));
  CHECK_FALSE(lone("{{^[a-z]}}", 2).run(code));
  CHECK_FALSE(lone("{{x*}}", 3).run("ab"));
  check_says(message_of(lone(".v4", 2).run(code)), "3 times, but expected 2");
  check_says(message_of(lone(".v4", 4).run(code)), "3 times, but expected 4");
  check_says(message_of(lone("x").run("")), "the text is empty");
}

TEST_CASE("a lone pattern that is empty, has two lines or needs a variable is refused") {
  check_says(refused_alone(" \t").message, "empty");
  check_says(refused_alone("a\nb").message, "line break");
  check_says(refused_alone("[[R]]").message, "undefined variable 'R'");
  check_says(refused_alone("{{(}}").message, "bad regular expression");
}
