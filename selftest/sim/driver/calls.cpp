// A program of the driver API that knows nothing of ktest: calls [CASE]. With no case it lists them.
#include "code.hpp"
#include "contexts.hpp"
#include "memory.hpp"
#include "work.hpp"

int main(int count, char** words) {
  if (count > 1) return cases().at(words[1])(), 0;
  for (const auto& each : cases()) std::puts(each.first.c_str());
}
