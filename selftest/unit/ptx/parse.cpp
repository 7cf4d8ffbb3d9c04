// PTX text becomes a module, and parts of it text again.
#include <doctest/doctest.h>

#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include <ktest/ptx/declaration.hpp>
#include <ktest/ptx/parse.hpp>
#include <ktest/ptx/print.hpp>
#include <ktest/support/text.hpp>

namespace {

using namespace ktest::detail::ptx;
using ktest::detail::support::contains;
using ktest::detail::support::join;

constexpr std::string_view sample = R"(
// .entry in_a_comment() {
.version 8.4
.target sm_90a, debug
.address_size 64
.extern .func (.param .b32 r) vprintf(.param .b64 p);
.func late();
.weak .func (.param .b32 result) method(.param .b64 self)
{
ret;
}
.global .align 8 .u64 table[3] = {0, generic(method), late};
.alias other, method;
.visible .entry kernel(
	.param .u64 kernel_param_0
)
.maxntid 64, 1, 1
.pragma "nounroll;{";
{
.local .b8 depot[8];
.loc 1 2 3, function_name $L__info_string0, inlined_at 1 5 6
$L__tmp1:

	ld.shared::cta.v2.u32 	{%r1, %r2}, [table];   // late }
{ /* callseq
 0 */
@!%p1 call.uni /* to */ vprintf,
(table);
}
$L__BB0_1: ret;
}
.func late() { mov.u32 %r1, 1 }
.file 1 "a;{.cu"
.section .debug_str { $L__info_string0: .b8 95,0 }
)";

std::string error_in(std::string_view text) {
  try {
    return parse(text).target.empty() ? "no error, and no target" : "";
  } catch (const syntax_error& error) {
    return error.what();
  }
}

TEST_CASE("a module has its header and its definitions, but no mere declarations") {
  const module parsed = parse(sample);
  CHECK(std::string(parsed.version) == "8.4");
  CHECK(std::string(parsed.target) == "sm_90a");
  CHECK(parsed.is_debug);
  CHECK_FALSE(parse(".version 8.0 .target sm_75").is_debug);

  std::vector<std::string> found;
  for (const definition& next : parsed.definitions) {
    const char* const kind = next.what == definition::kind::kernel     ? "kernel "
                             : next.what == definition::kind::function ? "function "
                                                                       : "variable ";
    found.push_back((next.is_visible ? "visible " : "") + (kind + std::string(next.name)) + "(" +
                    join(next.references, " ") + ")");
  }
  CHECK(join(found, ", ") ==
        "visible function method(), variable table(method late), variable other(method), "
        "visible kernel kernel(table vprintf), function late()");
}

TEST_CASE("a body is split into statements, whatever braces and colons they hold") {
  const module parsed = parse(sample);
  std::vector<std::string_view> names;
  std::vector<std::string_view> instructions;
  for (const statement& step : parsed.definitions.at(3).body) {
    names.push_back(step.name);
    if (step.what == statement::kind::instruction) instructions.push_back(step.text);
  }
  CHECK(join(names, " ") == ".local .loc $L__tmp1 ld.shared::cta.v2.u32 { call.uni } $L__BB0_1 ret");
  REQUIRE(instructions.size() == 3);
  CHECK(std::string(instructions[1]) == "@!%p1 call.uni /* to */ vprintf,\n(table);");
  CHECK(does_nothing(parsed.definitions.at(0)));
  CHECK_FALSE(does_nothing(parsed.definitions.at(3)));
}

TEST_CASE("a function's plain text has no blank, comment or debug lines") {
  CHECK(plain_text(parse(sample).definitions.at(3)) ==
        ".visible .entry kernel(\n.param .u64 kernel_param_0\n)\n.maxntid 64, 1, 1\n.pragma \"nounroll;{\";\n{\n"
        ".local .b8 depot[8];\nld.shared::cta.v2.u32 \t{%r1, %r2}, [table];\n{\n@!%p1 call.uni vprintf,\n(table);\n}\n"
        "$L__BB0_1: ret;\n}\n");
}

TEST_CASE("leaving bodies out keeps the line numbers, the labels and the variables") {
  const module parsed = parse(sample);
  const std::string text =
      text_with_only(parsed, [&](const definition& each) { return &each == &parsed.definitions.at(4); });
  CHECK(std::count(text.begin(), text.end(), '\n') == std::count(sample.begin(), sample.end(), '\n'));
  for (const char* kept : {"mov.u32 %r1, 1 }", "$L__tmp1:", "depot[8];", "generic(method)", ".debug_str"}) {
    CHECK(contains(text, kept));
  }
  for (const char* gone : {"ld.shared", "call.uni", "ret;", ".loc 1"}) CHECK_FALSE(contains(text, gone));
  CHECK(parse(text).definitions.size() == parsed.definitions.size());
}

TEST_CASE("text that is no whole module is refused, with its line") {
  CHECK(error_in("") == "line 1 of the PTX: it does not start with .version");
  CHECK(error_in(".version 8.0\n") == "line 2 of the PTX: it has no .target");
  CHECK(error_in(".version 8.0\n.target sm_75\n.entry k()\n{\nret;\n") ==
        "line 3 of the PTX: what starts here has no end");
}

TEST_CASE("a declaration is read up to each limit, and refused past it by that limit's name") {
  const auto refusal = [](const std::string& declarator) -> std::string {
    try {
      declaration_reader(".global .b32 a" + declarator + ";").take_variables();
      return "";
    } catch (const syntax_error& error) {
      return error.what();
    }
  };
  const auto times = [](std::size_t count, const char* text) {
    return ktest::detail::support::replace_all(std::string(count, '#'), "#", text);
  };
  CHECK(refusal("[" + times(199, "(") + "1" + times(199, ")") + "]").empty());
  for (const char* const opening : {"(", "-", "{", "1?1:", "(.u64)", "generic("}) {
    CHECK(contains(refusal(" = " + times(100000, opening)), "the limit of 200 levels"));
  }
  CHECK(refusal(times(200, "[1]")).empty());
  CHECK(contains(refusal(times(201, "[1]")), "no more than 200 dimensions"));
  CHECK(refusal("[1 << 20][1 << 20]").empty());
  CHECK(contains(refusal("[1 << 20][(1 << 20) + 1]"), "the limit of 2^40 elements"));
  CHECK(contains(refusal("[][1 << 40] = {{}, {}, {1}}"), "the limit of 2^40 elements"));
}

TEST_CASE("no truncation or damage crashes the parser or the printers") {
  std::mt19937 random(3);
  constexpr std::string_view hazards = "{}();:\"/*@\n\\.";
  int accepted = 0;
  int refused = 0;
  for (int round = 0; round < 3000; ++round) {
    std::vector<char> text(sample.begin(), sample.end() - (round % 2 == 0 ? 0 : random() % sample.size()));
    for (int change = 0; change < 3; ++change) text[random() % text.size()] = hazards[random() % hazards.size()];
    try {
      const module parsed = parse({text.data(), text.size()});
      std::string printed = text_with_only(parsed, [](const definition&) { return false; });
      for (const definition& next : parsed.definitions) printed += plain_text(next);
      accepted += printed.empty() ? 0 : 1;
    } catch (const syntax_error&) {
      ++refused;
    }
  }
  CHECK(accepted + refused == 3000);
  CHECK(std::min(accepted, refused) > 300);
}

}  // namespace
