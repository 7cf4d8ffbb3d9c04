// Runs PTX text on the engine alone, with no runtime and no nvcc.
#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <vector>

#include <ktest/core/doctest.hpp>
#include <ktest/sim/engine.hpp>
#include <ktest/sim/tools/report/wording.hpp>

#include "case_file.hpp"

namespace sim = ktest::detail::sim;

/// A finding's heading and detail.
inline std::string text_of(const sim::finding& found) {
  const sim::tools::report::message text = sim::tools::report::word(found);
  return text.heading + "\n" + text.detail;
}

using words = std::vector<std::uint32_t>;

inline const std::string ptx_header = ".version 8.0\n.target sm_90\n.address_size 64\n";

/// A module whose kernel `k` runs the body. %out and %other point at the bench's two buffers, %mine at the thread's
/// word of the first; %t is threadIdx.x and %g blockIdx.x. Registers %r0.., %rd0.., %h0.. and %p0.. are declared.
inline std::string module_with(const std::string& body, const std::string& declarations = "") {
  return ptx_header + declarations + R"(
    .visible .entry k(.param .u64 out, .param .u64 other) {
      .reg .b32 %t, %g, %r<40>; .reg .b64 %out, %other, %mine, %rd<20>; .reg .b16 %h<8>; .reg .pred %p<8>;
      ld.param.u64 %out, [out]; ld.param.u64 %other, [other];
      mov.u32 %t, %tid.x; mov.u32 %g, %ctaid.x;
      { .reg .b32 rank; mov.u32 rank, %ntid.x; mad.lo.u32 rank, %g, rank, %t; mad.wide.u32 %mine, rank, 4, %out; }
  )" + body +
         "\n}\n";
}

struct bench {
  sim::device_state device;
  sim::allocation* out = device.memory.allocate(sim::memory_kind::device, 4096, "the first buffer");
  sim::allocation* other = device.memory.allocate(sim::memory_kind::device, 40, "the second buffer");
  std::uint64_t other_address = other->whole.address;
  std::string other_in_case;  // see `write_case`
  sim::launch request;
  std::unique_ptr<sim::program> code;
  std::unique_ptr<sim::grid> running;
  std::vector<sim::finding> found;

  explicit bench(long long threads = 1, long long groups = 1) {
    request.shape.group.x = threads;
    request.shape.grid.x = groups;
    request.resident_groups = 16;
  }

  void start(std::vector<std::string> modules) {
    running.reset();
    code = std::make_unique<sim::program>(std::move(modules), device.memory);
    const std::uint64_t arguments[] = {out->whole.address, other_address};
    request.parameters.resize(sizeof arguments);
    std::memcpy(request.parameters.data(), arguments, sizeof arguments);
    running = std::make_unique<sim::grid>(device, *code->find_kernel("k"), request);
  }

  /// `waiting` only for a kernel that goes on and on.
  [[nodiscard]] sim::progress finish() const {
    sim::progress state = sim::progress::waiting;
    for (int calls = 0; calls < 20 && state == sim::progress::waiting; ++calls) state = running->advance();
    return state;
  }

  /// The finding's text; else "finished", "waiting" or "trapped".
  [[nodiscard]] std::string outcome() const {
    const sim::progress state = finish();
    if (state == sim::progress::finished || state == sim::progress::waiting)
      return state == sim::progress::finished ? "finished" : "waiting";
    if (state == sim::progress::failed && !running->failure().found) return "trapped";
    return text_of(state == sim::progress::stuck ? running->deadlock() : *running->failure().found);
  }

  /// Moves the tools' findings into `found`, and returns their text.
  std::string take_findings() {
    found = sim::take_findings(device);
    std::string text;
    for (const sim::finding& each : found) text += text_of(each) + std::to_string(each.count) + " times\n";
    return text;
  }

  std::string run(const std::string& body, const std::string& declarations = "") {
    if (case_folder != nullptr) write_case(module_with(body, declarations), request, *out, other_in_case);
    start({module_with(body, declarations)});
    return outcome();
  }

  [[nodiscard]] words first_words(std::size_t count) const {
    words result(count);
    std::memcpy(result.data(), out->whole.bytes, count * sizeof result[0]);
    return result;
  }

  /// Of a kernel that must finish.
  words results(std::size_t count, const std::string& body, const std::string& declarations = "") {
    REQUIRE(run(body, declarations) == "finished");
    return first_words(count);
  }
};

/// Of a kernel that must finish: all that the checkers found, or nothing. It has the shared variables `s` and `m`, and
/// %s points at the thread's word of the first. In thread n, for n below 4, %tn is true; and in group n, %gn.
inline std::string findings_of(bench& gpu, const std::string& body, const std::string& declarations = "") {
  std::string start = ".reg .b32 %s; .reg .pred %t<4>, %g<4>; mov.u32 %s, s; mad.lo.u32 %s, %t, 4, %s;";
  for (const char* const index : {"0", "1", "2", "3"}) {
    for (const char* const name : {"%t", "%g"})
      start.append("setp.eq.u32 ").append(name).append(index).append(", ").append(name).append(", ").append(index) +=
          ';';
  }
  gpu.take_findings();
  REQUIRE(gpu.run(start + body, ".shared .align 128 .b8 s[1024]; .shared .align 8 .b64 m[2];" + declarations) ==
          "finished");
  return gpu.take_findings();
}

/// The text with `filling` in the place of each '#'.
inline std::string with(const std::string& text, const std::string& filling) {
  std::string result;
  for (const char next : text) next == '#' ? result.append(filling) : result.append(1, next);
  return result;
}

template <class... Parts>
void check_has(const std::string& text, const Parts&... parts) {
  for (const std::string& part : {std::string(parts)...}) {
    CHECK_MESSAGE(text.find(part) != std::string::npos, "'", part, "' is not in:\n", text);
  }
}

template <>
struct doctest::StringMaker<words> {
  static String convert(const words& all) {
    std::string text;
    for (const std::uint32_t each : all) text += std::to_string(each) + " ";
    return text.c_str();
  }
};
