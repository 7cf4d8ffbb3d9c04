// How findings are merged, headed and suppressed by their source lines.
#pragma once

#include <string>
#include <vector>

#include <ktest/sim/tools/report/finding_counts.hpp>
#include <ktest/sim/tools/report/suppressions.hpp>

#include "../engine/bench.hpp"

/// A statement of the helper on this line of helpers.cuh, which is inlined at that line of main.cu.
inline std::string in_helper(int line, int caller, const std::string& statement) {
  const std::string call = "1 " + std::to_string(caller) + " 1\n";
  return "\n.loc " + call + ".loc 2 " + std::to_string(line) + " 1, function_name $f, inlined_at " + call + statement;
}

inline const std::string source_tables =
    ".file 1 \"/src/main.cu\"\n.file 2 \"/src/lib/helpers.cuh\"\n.section .debug_str { $f:\n.b8 102,0\n$g:\n.b8 "
    "103,0\n}";

/// The headings that a kernel of two threads gets.
inline std::vector<std::string> headings_of(const std::string& body, const std::string& suppressions = "",
                                            const sim::tools::report::library_patterns& libraries = {}) {
  bench gpu(2);
  gpu.start({module_with("setp.eq.u32 %p0, %t, 0;" + body) + source_tables});
  REQUIRE(gpu.finish() == sim::progress::finished);
  std::vector<sim::tools::report::suppression> ignored = sim::tools::report::read_suppressions(suppressions);
  std::vector<std::string> headings;
  for (const auto& each : sim::tools::report::finding_counts().add(sim::take_findings(gpu.device), ignored, libraries))
    headings.push_back(each.heading.substr(each.heading.find('(')));
  return headings;
}

inline std::string race_through_helpers(int first_line, const std::string& offset) {
  return in_helper(2, first_line, with("@%p0 st.u32 [%out+#], 1;", offset)) +
         in_helper(3, first_line + 1, with("ld.u32 %r0, [%out+#];", offset));
}

TEST_CASE("two bugs that pass through the same helpers are two findings, and an unrolled one is one") {
  using list = std::vector<std::string>;
  CHECK(headings_of(race_through_helpers(10, "0") + race_through_helpers(20, "4")) ==
        list{"(main.cu:11 and main.cu:10)", "(main.cu:21 and main.cu:20)"});
  CHECK(headings_of(race_through_helpers(10, "0") + race_through_helpers(10, "4")) ==
        list{"(main.cu:11 and main.cu:10)"});

  const auto within_helper = [](int caller, const std::string& offset) {
    return in_helper(2, caller, with("@%p0 st.u32 [%out+#], 1;", offset)) +
           in_helper(3, caller, with("ld.u32 %r0, [%out+#];", offset));
  };
  const std::string twice = within_helper(10, "0") + within_helper(20, "4");
  CHECK(headings_of(twice) == list{"(helpers.cuh:3 and helpers.cuh:2)"});
  CHECK(headings_of(twice, "", {"lib"}) == list{"(main.cu:10)", "(main.cu:20)"});
}

TEST_CASE("a suppression can name a line of either access, or of a caller") {
  const std::string body = race_through_helpers(10, "0") + race_through_helpers(20, "4");
  const auto left_by = [&](const std::string& line) { return headings_of(body, line).size(); };
  for (const char* const place : {"main.cu:10", "main.cu:21", "src/main.cu:10", "/src/main.cu:10", "*.cu : 10"})
    CHECK(left_by(with("data race: #", place)) == 1);
  CHECK(left_by("data race: helpers.cuh:3") == 0);
  for (const char* const line : {"data race: main.cu:12", "data race: ain.cu:10", "uninitialised: main.cu:10"})
    CHECK(left_by(line) == 2);
  for (const char* const place : {"main.cu:0", "main.cu:", "main.cu:4:7", "main.cu:4-7", ":4", "main.cu"})
    CHECK_THROWS_AS(left_by(with("data race: #", place)), sim::tools::report::wrong_setting);
}

TEST_CASE("a caller is never the wrong one, when the compiler does not repeat the chain of inlined calls") {
  // helpers.cuh:5 calls f on behalf of line 10, and g on behalf of line 11.
  const std::string load = "\n.loc 2 1 1, function_name $f, inlined_at 2 5 1\n";
  const std::string store = "\n.loc 2 2 1, function_name $g, inlined_at 2 5 1\n";
  const auto trace_of = [&](const std::string& second) {
    bench gpu;
    gpu.start(
        {module_with(in_helper(5, 10, load + "ld.u32 %r0, [%out];") + in_helper(5, 11, second + "st.u32 [%out], %r0;") +
                     "\n.loc 1 9 1\n mov.u32 %r0, 0;" + load + "ld.u32 %r0, [%other+40];") +
         source_tables});
    return gpu.outcome();
  };
  const std::string settled = trace_of(store);
  check_has(settled, "inlined at /src/main.cu:10");
  CHECK(settled.find("main.cu:11") == std::string::npos);
  check_has(trace_of(load), "inlined at /src/main.cu:10", "or inlined at /src/lib/helpers.cuh:5",
            "inlined at /src/main.cu:11");
}

TEST_CASE("a long template name loses its innermost arguments first") {
  using sim::model::shortened;
  const std::string filler(100, 'x');
  CHECK(shortened("void f<a<b<int> > >(int)") == "void f<a<b<int> > >(int)");
  CHECK(shortened("void f<a<b<" + filler + "> >, 3>(int)") == "void f<a<b<...> >, 3>(int)");
  CHECK(shortened("void f<a<" + filler + ">, 3>(int)") == "void f<a<...>, 3>(int)");
  CHECK(shortened("t<" + filler + ">::operator<<(int)") == "t<...>::operator<<(...)");
}

TEST_CASE("a place is given in elements too, where their size is known") {
  bench gpu;
  gpu.other->element_bytes = 8;
  check_has(gpu.run("ld.u32 %r0, [%other+44];"), "at offset 44 (element 5) of the second buffer");
  check_has(gpu.run("ld.u32 %r0, [%other+-4];"), "at offset -4 (element -1) of the second buffer");
}
