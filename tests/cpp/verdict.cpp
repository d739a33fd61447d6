// Prints what C++ finds in a package, as JSON, for the conformance test.

#include "support.hpp"

int main(int argc, char** argv) {
  expect(argc == 2);
  const auto quick = ok(validate(argv[1]));
  const auto detailed = ok(validate(argv[1], {.detail = true}));
  std::cout << std::boolalpha << R"({"quick": )" << quick.valid << R"(, "detail": )" << detailed.valid
            << R"(, "codes": [)";
  const char* comma = "";
  for (const auto& issue : detailed.issues) std::cout << std::exchange(comma, ", ") << '"' << issue.code << '"';
  std::cout << R"(], "rows": {)";
  comma = "";
  for (const auto role : {TableRole::base(), TableRole::query(), TableRole::ground_truth()}) {
    const auto reader = DataReader::open(argv[1]);
    const auto table = reader.ok() ? (*reader)->read_table(role) : reader.status();
    if (table.ok()) std::cout << std::exchange(comma, ", ") << '"' << role.name() << "\": " << (*table)->num_rows();
  }
  std::cout << "}}\n";
}
