// Checks, temporary folders and small packages for the C++ tests.
#pragma once

#include <arrow/api.h>

#include <cstdlib>
#include <fstream>
#include <iostream>
#include <mvr_data/mvr_data.hpp>
#include <source_location>

namespace fs = std::filesystem;
using namespace mvr_data;

inline void expect(bool holds, const std::string& what = "",
                   std::source_location at = std::source_location::current()) {
  if (holds) return;
  std::cerr << at.file_name() << ':' << at.line() << ": failed " << what << '\n';
  std::abort();
}

inline void ok(const arrow::Status& status, std::source_location at = std::source_location::current()) {
  expect(status.ok(), status.ToString(), at);
}

template <typename T>
T ok(arrow::Result<T> result, std::source_location at = std::source_location::current()) {
  ok(result.status(), at);
  return std::move(result).ValueUnsafe();
}

inline void refused(const arrow::Status& status, arrow::StatusCode code, std::string_view words,
                    std::source_location at = std::source_location::current()) {
  expect(status.code() == code && status.message().find(words) != std::string::npos, status.ToString(), at);
}

// Runs each test in an empty folder of its own.
inline int run(std::initializer_list<void (*)(const fs::path&)> tests) {
  for (const auto test : tests) {
    std::string folder = fs::temp_directory_path() / "mvr-data-XXXXXX";
    expect(mkdtemp(folder.data()) != nullptr);
    test(fs::canonical(folder));
    fs::remove_all(folder);
  }
  return 0;
}

using Objects = std::vector<std::pair<std::string, std::vector<float>>>;

// Vectors of dimension 2.
inline std::shared_ptr<arrow::RecordBatch> batch_of(const Objects& objects) {
  const auto builder = ok(arrow::RecordBatchBuilder::Make(ok(EmbeddedObjectSchema::make(2, arrow::float32())),
                                                          arrow::default_memory_pool()));
  auto* lists = builder->GetFieldAs<arrow::LargeListBuilder>(1);
  auto* vectors = static_cast<arrow::FixedSizeListBuilder*>(lists->value_builder());
  for (const auto& [id, values] : objects) {
    ok(builder->GetFieldAs<arrow::StringBuilder>(0)->Append(id));
    ok(lists->Append());
    ok(vectors->AppendValues(static_cast<int64_t>(values.size() / 2)));
    ok(static_cast<arrow::FloatBuilder*>(vectors->value_builder())->AppendValues(values));
  }
  return ok(builder->Flush());
}

inline std::shared_ptr<arrow::Table> table_of(const Objects& objects) {
  return ok(arrow::Table::FromRecordBatches({batch_of(objects)}));
}

inline std::shared_ptr<DatasetPackage> create(const fs::path& root, const WriterOptions& options = {}) {
  return ok(DatasetPackage::create(root, ok(Manifest::embedded("toy", 2, arrow::float32())), options));
}

// Objects a and b in one shard, and c in another.
inline fs::path published(const fs::path& root, const WriterOptions& options = {}) {
  const auto package = create(root, options);
  ok(package->base_table().write_table(table_of({{"a", {1, 2, 3, 4}}, {"b", {5, 6}}})));
  ok(package->base_table().write_table(table_of({{"c", {7, 8}}})));
  ok(package->finish());
  return root;
}

inline void overwrite(const fs::path& path, const std::string& bytes) {
  fs::remove(path);
  std::ofstream(path, std::ios::binary) << bytes;
}
