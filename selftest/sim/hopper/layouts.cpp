// Prints a line for each case of TMA and wgmma: "as expected", or else all of its bytes, so that a GPU's record shows
// what the hardware does instead. usage: layouts [NAME] | --list
#include <cstdio>
#include <exception>
#include <string>
#include <vector>

#include "box_cases.hpp"
#include "product_cases.hpp"

namespace {

std::string answer_of(const hopper::layout_case& each) {
  try {
    const hopper::outcome found = each.run();
    if (found.actual == found.expected) return "as expected";
    std::string text;
    for (const std::uint8_t byte : found.actual) text += {"0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
    return text;
  } catch (const std::exception& error) {
    return error.what();
  }
}

}  // namespace

int main(int count, char** words) {
  const std::string chosen = count > 1 ? words[1] : "";
  std::vector<hopper::layout_case> all;
  hopper::add_box_cases(all);
  hopper::add_product_cases(all);
  for (const hopper::layout_case& each : all) {
    if (chosen == "--list") std::puts(each.name.c_str());
    if (chosen.empty() || chosen == each.name) std::printf("%s: %s\n", each.name.c_str(), answer_of(each).c_str());
    std::fflush(stdout);
  }
}
