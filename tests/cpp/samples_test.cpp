// Runs the manual's samples, which CMake has gathered into a header.

#include "samples.hpp"

#include <sstream>

#include "support.hpp"

namespace {

void the_readme_describes_an_object(const fs::path& folder) {
  const auto manifest = ok(Manifest::embedded("toy", 2, arrow::float16()));
  const auto package = ok(DatasetPackage::create(folder / "toy", manifest));
  ok(package->base_table().write_table(table_of({{"tides", {1, 2, 3, 4, 5, 6}}})));
  ok(package->finish());
  const std::ostringstream printed;
  auto* terminal = std::cout.rdbuf(printed.rdbuf());
  ok(describe(folder / "toy"));
  std::cout.rdbuf(terminal);
  expect(printed.str() == "3 vectors of dimension 2\n");
}

void the_cpp_page_copies_a_table(const fs::path& folder) {
  ok(copy_base(published(folder / "source"), folder / "copy"));
  const auto copied = ok(ok(DataReader::open(folder / "copy"))->read_table(TableRole::base()));
  expect(copied->Equals(*table_of({{"a", {1, 2, 3, 4}}, {"b", {5, 6}}, {"c", {7, 8}}})));
}

}  // namespace

int main() { return run({the_readme_describes_an_object, the_cpp_page_copies_a_table}); }
