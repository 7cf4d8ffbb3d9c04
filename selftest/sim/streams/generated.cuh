// Random programs of streams and events, against an oracle that keeps the whole happens-before relation.
//
// A program is built with a wait wherever the oracle needs one, so it is silent. Then each wait in turn is left out.
#pragma once

#include <bitset>
#include <cstring>
#include <ktest/core/simulator.hpp>
#include <random>
#include <vector>

#include "common.cuh"

__global__ void read_bytes(const char* in) {
  asm volatile("{ .reg .u8 x; ld.u8 x, [%0]; }" ::"l"(in + threadIdx.x) : "memory");
}
__global__ void write_bytes(char* out) { out[threadIdx.x] = 1; }

namespace generated {

// The legacy stream, the per-thread one, two blocking ones and two non-blocking ones.
constexpr int stream_count = 6;
constexpr int first_non_blocking = 4;
constexpr int most_steps = 128;
constexpr int area = 4096 + 128;  // of each of the device's memory and pinned memory

enum kind {
  read,
  write,
  add,
  set,
  upload,
  download,
  host_write,
  wait_event,
  sync_stream,
  query_stream,
  sync_event,
  query_event,
  sync_device,
  kinds
};

struct step {
  kind what;
  int in;     // the stream
  int other;  // that is waited for
  int first;
  int size;

  [[nodiscard]] bool is_wait() const { return what >= wait_event; }

  /// 0 for no access, 1 for a read, 2 for a write and 3 for an atomic.
  [[nodiscard]] int use(bool of_pinned) const {
    constexpr int uses[2][kinds] = {{1, 2, 3, 2, 2, 1}, {0, 0, 0, 0, 1, 2, 2}};
    return uses[of_pinned ? 1 : 0][what];
  }

  [[nodiscard]] bool conflicts_with(const step& rival) const {
    bool conflicts = false;
    for (const bool side : {false, true}) {
      const int one = use(side);
      const int two = rival.use(side);
      conflicts |= one != 0 && two != 0 && (one != two || one == 2);
    }
    return conflicts && first < rival.first + rival.size && rival.first < first + size;
  }
};

using program = std::vector<step>;

/// The index of an earlier step that races with some step, or -1.
inline int find_race(const program& steps) {
  using history = std::bitset<most_steps>;
  history host;
  history streams[stream_count];
  // Work in a stream, even an event's record, comes after all this.
  const auto advance = [&](int in) -> history& {
    for (int each = 0; each < first_non_blocking; ++each) {
      if (in == 0 || (in < first_non_blocking && each == 0)) streams[in] |= streams[each];
    }
    return streams[in] |= host;
  };
  for (int index = 0; index < static_cast<int>(steps.size()); ++index) {
    const step& now = steps[index];
    if (now.what == wait_event) {
      const history recorded = advance(now.other);
      advance(now.in) |= recorded;
    } else if (now.what == sync_event || now.what == query_event) {
      host |= advance(now.other);
    } else if (now.is_wait()) {
      for (int each = 0; each < stream_count; ++each) {
        if (now.what == sync_device || each == now.other || (now.other == 0 && each < first_non_blocking))
          host |= streams[each];
      }
    } else {
      history& before = now.what == host_write ? host : advance(now.in);
      for (int earlier = 0; earlier < index; ++earlier) {
        if (!before[earlier] && now.conflicts_with(steps[earlier])) return earlier;
      }
      before.set(index);
    }
  }
  return -1;
}

inline program generate(unsigned seed) {
  std::mt19937 random(seed);
  const auto below = [&](int end) { return static_cast<int>(random() % end); };
  program steps;
  for (int count = 0; count < 14; ++count) {
    step next{static_cast<kind>(below(wait_event)), below(stream_count), 0, 4096 - 64 + below(128), 1 + below(48)};
    if (next.what == add) next = {add, next.in, 0, next.first / 4 * 4, 4};
    steps.push_back(next);
    for (int earlier = find_race(steps); earlier >= 0; earlier = find_race(steps)) {
      const bool is_on_device = next.what != host_write && below(3) != 0;
      const kind how = is_on_device ? wait_event : static_cast<kind>(sync_stream + below(kinds - sync_stream));
      steps.insert(steps.end() - 1, step{how, next.in, steps[earlier].in, 0, 0});
    }
  }
  return steps;
}

struct machine {
  stream made[4] = {stream(cudaStreamDefault), stream(cudaStreamDefault), stream(), stream()};
  cudaStream_t streams[stream_count] = {cudaStreamLegacy, cudaStreamPerThread, made[0], made[1], made[2], made[3]};
  char* device = reinterpret_cast<char*>(on_device(area));
  char* host = reinterpret_cast<char*>(pinned(area));
  cudaEvent_t event = nullptr;
  int findings = 0;

  machine() {
    using table = ktest::detail::core::simulator;
    cudaEventCreate(&event);
    cudaUUID_t id;
    std::memcpy(id.bytes, table::id, sizeof id.bytes);
    const void* found = nullptr;
    expect(cudaGetExportTable(&found, &id) == cudaSuccess, "finding the simulator");
    static_cast<const table*>(found)->report_to([](const auto&, void* count) { ++*static_cast<int*>(count); },
                                                &findings);
  }

  void run(const step& now) const {
    cudaStream_t in = streams[now.in];
    if (now.what == wait_event || now.what == sync_event || now.what == query_event)
      cudaEventRecord(event, streams[now.other]);
    switch (now.what) {
      case read: read_bytes<<<1, now.size, 0, in>>>(device + now.first); break;
      case write: write_bytes<<<1, now.size, 0, in>>>(device + now.first); break;
      case add: count<<<1, 2, 0, in>>>(reinterpret_cast<int*>(device + now.first)); break;
      case set: cudaMemsetAsync(device + now.first, 1, now.size, in); break;
      case upload: cudaMemcpyAsync(device + now.first, host + now.first, now.size, cudaMemcpyDefault, in); break;
      case download: cudaMemcpyAsync(host + now.first, device + now.first, now.size, cudaMemcpyDefault, in); break;
      case host_write:
        for (int index = 0; index < now.size; ++index) ++host[now.first + index];
        break;
      case wait_event: cudaStreamWaitEvent(in, event); break;
      case sync_stream: cudaStreamSynchronize(streams[now.other]); break;
      case query_stream: cudaStreamQuery(streams[now.other]); break;
      case sync_event: cudaEventSynchronize(event); break;
      case query_event: cudaEventQuery(event); break;
      default: cudaDeviceSynchronize();
    }
  }

  bool has_finding(const program& steps) {
    findings = 0;
    for (const step& each : steps) run(each);
    expect(cudaDeviceSynchronize() == cudaSuccess && cudaGetLastError() == cudaSuccess, "running a program");
    return findings != 0;
  }
};

}  // namespace generated

/// Prints how many waits were needed, and how many were not.
CASE(generated_programs) {
  static generated::machine simulator;
  int counts[2] = {};
  for (unsigned seed = 0; seed < 150; ++seed) {
    const std::string label = "seed " + std::to_string(seed);
    const generated::program whole = generated::generate(seed);
    expect(!simulator.has_finding(whole), label.c_str());
    for (std::size_t index = 0; index < whole.size(); ++index) {
      if (!whole[index].is_wait()) continue;
      generated::program cut = whole;
      cut.erase(cut.begin() + static_cast<int>(index));
      const bool races = generated::find_race(cut) >= 0;
      expect(simulator.has_finding(cut) == races, (label + " without step " + std::to_string(index)).c_str());
      ++counts[races ? 0 : 1];
    }
  }
  std::printf("%d %d\n", counts[0], counts[1]);
}
