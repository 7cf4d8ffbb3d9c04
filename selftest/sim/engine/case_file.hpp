// Writes a launch of these tests as a file for hopper/replay.cpp, so that a GPU can run it too.
#pragma once

#include <cstddef>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <string>

#include <ktest/core/doctest.hpp>
#include <ktest/sim/engine.hpp>

/// Null unless the launches are wanted.
inline const char* const case_folder = std::getenv("SELFTEST_CASES");

/// `second` is a line that makes the buffer `other`, or empty for 40 zeros.
inline void write_case(std::string ptx, const ktest::detail::sim::launch& request,
                       const ktest::detail::sim::allocation& out, const std::string& second) {
  const auto line = [](const char* key, const auto& size) {
    return key + (" " + std::to_string(size.x)) + " " + std::to_string(size.y) + " " + std::to_string(size.z) + "\n";
  };
  const auto write = [](const std::string& text, const char* suffix) {
    const std::string name = std::to_string(std::hash<std::string>()(text)) + suffix;
    std::ofstream(case_folder + ("/" + name), std::ios::binary) << text;
    return name;
  };
  const std::string version = ptx.find(".relaxed") != std::string::npos ? "8.6" : "8.4";  // for mbarriers
  ptx.replace(0, ptx.find(".address_size"), ".version " + version + "\n.target sm_90a\n");
  const auto& shape = request.shape;
  write("# " + std::string(doctest::getContextOptions()->currentTest->m_name) + "\nkernel " + write(ptx, ".ptx") +
            " k\nunoptimised\n" + line("grid", shape.grid) + line("group", shape.group) +
            (shape.has_clusters() ? line("cluster", shape.cluster) : "") + "shared " +
            std::to_string(shape.shared_bytes) + "\nbuffer out " +
            write({reinterpret_cast<const char*>(out.whole.bytes), out.whole.size}, ".bin") + "\n" +
            (second.empty() ? "buffer other " + write(std::string(40, 0), ".bin") : second) +
            "\npointer out\npointer other\n",
        ".case");
}
