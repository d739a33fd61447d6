// Scans an Embedded package, and counts its objects and vectors.

#include <arrow/array.h>

#include <iostream>
#include <mvr_data/mvr_data.hpp>

arrow::Status count_vectors(const std::filesystem::path& root) {
  ARROW_RETURN_NOT_OK(mvr_data::Checksum::verify(root));
  ARROW_ASSIGN_OR_RAISE(auto reader, mvr_data::DataReader::open(root));
  if (!reader->manifest().vector_config()) return arrow::Status::Invalid("the package holds no vectors");

  ARROW_ASSIGN_OR_RAISE(auto scanner, reader->get_batched_scanner(mvr_data::TableRole::base()));
  int64_t objects = 0;
  int64_t vectors = 0;
  for (auto next : *scanner) {
    ARROW_ASSIGN_OR_RAISE(auto batch, next);
    const auto lists = std::static_pointer_cast<arrow::LargeListArray>(batch->GetColumnByName("vectors"));
    objects += batch->num_rows();
    for (int64_t row = 0; row < lists->length(); ++row) vectors += lists->value_length(row);
  }
  std::cout << objects << " objects, " << vectors << " vectors\n";
  return arrow::Status::OK();
}

int main(int argc, char** argv) {
  const auto status = argc == 2 ? count_vectors(argv[1]) : arrow::Status::Invalid("usage: count_vectors PACKAGE");
  if (!status.ok()) std::cerr << status.message() << '\n';
  return status.ok() ? 0 : 1;
}
