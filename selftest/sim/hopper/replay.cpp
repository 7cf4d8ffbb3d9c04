// Runs a launch that a file describes, and compares the memory that it leaves: replay FILE.case
//
//   # TEXT                                 a comment
//   kernel FILE ENTRY                      the PTX; files are in the folder of the case
//   grid, group, cluster X Y Z; shared N   the shape of the launch
//   buffer NAME BEFORE [AFTER [WITHIN]]    from a file, or so many bytes of 0xEE; the file that it must then equal,
//                                          exactly or as floats within that difference
//   words NAME BUFFER WIDTH HEIGHT X Y     a buffer that holds a map of 32-bit words in another, with a box of X by Y
//   pointer NAME, value NUMBER             the next argument
//   unoptimised                            the driver's compiler must keep loads whose values are not used
#include <cmath>
#include <cstdio>
#include <deque>
#include <exception>
#include <fstream>
#include <iterator>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "device.hpp"

namespace {

using hopper::bytes;

std::string text_of(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path);
  return {std::istreambuf_iterator<char>(file), {}};
}

bytes bytes_of(const std::string& path) {
  const std::string text = text_of(path);
  return {text.begin(), text.end()};
}

struct checked_buffer : hopper::buffer {
  using buffer::buffer;

  bytes expected;
  float within = 0;

  [[nodiscard]] bool matches() const {
    const bytes actual = content();
    if (within == 0 || actual.size() != expected.size()) return actual == expected;
    for (std::size_t at = 0; at < actual.size(); at += sizeof(float)) {
      float values[2];
      std::memcpy(&values[0], &actual[at], sizeof(float));
      std::memcpy(&values[1], &expected[at], sizeof(float));
      if (!(std::fabs(values[0] - values[1]) <= within)) return false;
    }
    return true;
  }
};

bytes map_of_words(void* address, std::istream& numbers) {
  cuuint64_t sizes[2] = {};
  cuuint32_t box[2] = {};
  numbers >> sizes[0] >> sizes[1] >> box[0] >> box[1];
  const cuuint64_t stride = 4 * sizes[0];
  const cuuint32_t steps[] = {1, 1};
  CUtensorMap map{};
  SELFTEST_DRIVER(cuTensorMapEncodeTiled, &map, CU_TENSOR_MAP_DATA_TYPE_UINT32, 2, address, sizes, &stride, box, steps,
                  CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_L2_PROMOTION_NONE,
                  CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  bytes content(sizeof map);
  std::memcpy(content.data(), &map, sizeof map);
  return content;
}

std::string run(const std::string& path) {
  const std::string folder = path.substr(0, path.rfind('/') + 1);
  std::string file, entry;
  hopper::launch_shape shape;
  std::map<std::string, checked_buffer> buffers;
  std::deque<std::uint64_t> values;
  std::vector<void*> arguments;
  std::istringstream lines(text_of(path));
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    std::string key, name, before, after;
    words >> key;
    if (key == "#") continue;
    if (key == "unoptimised") {
      shape.is_optimised = false;
    } else if (key == "words" && words >> name >> before) {
      buffers.try_emplace(name, map_of_words(buffers.at(before).address(), words));
    } else if (key == "kernel") {
      words >> file >> entry;
    } else if (key == "grid" || key == "group" || key == "cluster") {
      dim3& extent = key == "grid" ? shape.grid : key == "group" ? shape.block : shape.cluster;
      words >> extent.x >> extent.y >> extent.z;
    } else if (key == "shared") {
      words >> shape.shared_bytes;
    } else if (key == "buffer" && words >> name >> before) {
      const bool is_size = before.find_first_not_of("0123456789") == std::string::npos;
      checked_buffer& made =
          buffers.try_emplace(name, is_size ? bytes(std::stoul(before), 0xEE) : bytes_of(folder + before))
              .first->second;
      if (words >> after) made.expected = bytes_of(folder + after);
      words >> made.within;
    } else if ((key == "pointer" || key == "value") && words >> name) {
      values.push_back(key == "value" ? std::stoull(name, nullptr, 0)
                                      : reinterpret_cast<std::uintptr_t>(buffers.at(name).address()));
      arguments.push_back(&values.back());
    } else {
      throw std::runtime_error("cannot read the line '" + line + "'");
    }
  }
  hopper::launch(text_of(folder + file), entry.c_str(), shape, arguments);
  std::string verdict = "ran";
  for (const auto& [name, each] : buffers) {
    if (each.expected.empty()) continue;
    if (!each.matches()) return name + " differs";
    verdict = "as expected";
  }
  return verdict;
}

}  // namespace

int main(int count, char** words) {
  try {
    if (count != 2) throw std::runtime_error("usage: replay FILE.case");
    const std::string verdict = run(words[1]);
    std::puts(verdict.c_str());
    return verdict == "ran" || verdict == "as expected" ? 0 : 1;
  } catch (const std::exception& error) {
    std::puts(error.what());
    return 1;
  }
}
