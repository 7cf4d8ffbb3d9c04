// Findings that involve the host's code, in words: operations that nothing orders, and leaks.
#pragma once

#include <string>

#include <ktest/sim/tools/report/backtraces.hpp>

namespace ktest::detail::sim::tools::report {

/// " at main.cu:12, in main", or less where less is known.
[[nodiscard]] inline std::string host_line_text(const stack_entry& line) {
  if (line.function.empty()) return "";
  std::string name = qualified_name(line.function, false);
  if (support::ends_with(name, "ktest_body") || support::starts_with(name, "DOCTEST_ANON_FUNC_"))
    name = "the test's body";
  return (line.file.empty() ? "" : " at " + line.file + ":" + std::to_string(line.line) + ",") + " in " + name;
}

[[nodiscard]] inline std::string operation_name(const operation_side& side) {
  if (side.call.empty()) return "the host";
  return side.kernel.empty() ? side.call : kernel_text(side.kernel);
}

[[nodiscard]] inline std::string operation_text(const operation_side& side, const thread_action& done) {
  std::string text = done.action + (" by " + operation_name(side));
  if (side.call.empty()) return text + host_line_text(side.queued_at) + "\n";
  if (!side.stream.empty()) text += (side.is_graph_node ? ", in a graph that was launched in " : ", in ") + side.stream;
  text += side.has_thread ? ", " + thread_text(done) : "\n";
  if (!done.where.statement.empty()) text += indented(done.where);
  if (!side.queued_at.function.empty())
    text += (side.is_graph_node    ? "  added to the graph"
             : side.stream.empty() ? "  called"
                                   : "  queued") +
            host_line_text(side.queued_at) + "\n";
  if (!side.launched_at.function.empty()) text += "  the graph was launched" + host_line_text(side.launched_at) + "\n";
  return text;
}

[[nodiscard]] inline std::string missing_wait_text(const finding& found) {
  const std::string& later = found.operations.front().stream;
  const std::string& earlier = found.operations.back().stream;
  const bool is_hip = support::starts_with(found.operations.front().call + found.operations.back().call, "hip");
  const std::string prefix = is_hip ? "a hip" : "a cuda";
  const std::string synchronize = prefix + "StreamSynchronize of " + earlier;
  std::string either = prefix + "StreamWaitEvent in " + later + " for an event recorded in " + earlier + ", or " +
                       synchronize + ", between the two";
  switch (found.wait) {
    case missing_wait::by_host: return synchronize + ", or a wait for an event recorded there, between the two";
    case missing_wait::graph_edge: return "a dependency between the two nodes of the graph";
    case missing_wait::grid_dependency:
      return "a cudaGridDependencySynchronize (griddepcontrol.wait) before this access";
    case missing_wait::by_stream: return either;
    case missing_wait::with_legacy_stream:
      return either + "; a non-blocking stream does not synchronize with the legacy default stream";
  }
  return "";
}

/// `place` is that of the bytes.
[[nodiscard]] inline message word_operations(const finding& found, const std::string& place) {
  const auto side_text = [&](std::size_t index) {
    return found.accesses[index].action + (" by " + operation_name(found.operations[index]));
  };
  return {found.kind, side_text(0) + " is not ordered after " + side_text(1),
          "at " + place + "\n" + operation_text(found.operations[0], found.accesses[0]) + "earlier " +
              operation_text(found.operations[1], found.accesses[1]) + "missing: " + missing_wait_text(found) + "\n"};
}

[[nodiscard]] inline message word_leak(const finding& found) {
  const auto [objects, bytes] = found.leaked;
  std::string text = "created" + host_line_text(found.accesses.front().where.entries.front()) + " and never released\n";
  if (found.place.name.empty())
    return {found.kind, found.summary, (objects > 1 ? std::to_string(objects) + " were " : "it was ") + text};
  const std::string others = objects > 1 ? " and " + support::counted(objects - 1, "other") : "";
  return {found.kind, found.summary,
          found.place.name + others + ", of " + support::counted(bytes, "byte") +
              (objects > 1 ? " in all, were " : ", was ") + text};
}

}  // namespace ktest::detail::sim::tools::report
