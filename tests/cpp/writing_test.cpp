#include <cmath>
#include <fstream>
#include <stdexcept>

#include "support.hpp"

namespace {

using arrow::StatusCode;

void manifests_and_dtypes(const fs::path& folder) {
  const auto made =
      ok(Manifest::embedded("toy", 96, arrow::float16(), "maxsim", {.license = "MIT", .extensions = R"({"a": 1})"}));
  ok(ok(DatasetPackage::create(folder / "toy", made))->finish());
  ok(ok(DatasetPackage::create(folder / "copy", folder / "toy/manifest.json"))->finish());
  const auto read = ok(Manifest::load(folder / "copy"));
  const auto vector = read.vector_config().value_or(VectorConfig{});
  expect(read.format_version() == "1.0.0" && read.data_version() == "1" && read.license() == "MIT" && !read.source());
  expect(vector.dimension == 96 && vector.dtype->Equals(arrow::float16()) && vector.scoring == "maxsim");
  expect(read.extensions() == R"({"a":1})" &&
         ok(Checksum::compute(folder / "toy")) == ok(Checksum::compute(folder / "copy")));
  expect(VectorDtypes::all().size() == 11 && ok(VectorDtypes::name(arrow::uint8())) == "uint8");
  refused(VectorDtypes::name(arrow::utf8()).status(), StatusCode::Invalid, "unknown vector dtype");
  refused(EmbeddedObjectSchema::make(-1, arrow::float32()).status(), StatusCode::Invalid, "dimension");
  refused(DatasetPackage::create(folder / "toy", made).status(), StatusCode::AlreadyExists, "never replaced");
  std::ofstream(folder / "copy/manifest.json") << R"({"format_version": "2.0.0", "requires": ["holograms"]})";
  refused(DataReader::open(folder / "copy").status(), StatusCode::Invalid, "[format-unsupported]");
}

void a_refused_batch_leaves_the_writer_usable(const fs::path& folder) {
  refused(create(folder / "strict")->base_table().write_table(table_of({{"a", {0, 0}}})), StatusCode::Invalid,
          "[vectors-zero]");
  const auto package = create(folder / "toy", {.allow = {"vectors-zero"}});
  const auto appender = ok(package->base_table().make_batched_writer());
  std::vector<std::string> warnings;
  ok(appender->append_batch(batch_of({{"x", {9, 9}}, {"a", {0, 0, 1, 2}}})->Slice(1), &warnings));
  refused(appender->append_batch(batch_of({{"b", {1, 2}}, {"a", {1, 2}}})), StatusCode::Invalid, "id-duplicate");
  refused(appender->append_batch(batch_of({{"b", {1, NAN}}})), StatusCode::Invalid, "vectors-not-finite");
  ok(appender->append_batch(batch_of({{"b", {3, 4}}})));
  expect(warnings.size() == 1 && !fs::exists(folder / "toy"));
  ok(package->finish());
  ok(package->finish());
  expect(ok(package->base_table().read_table())->Equals(*table_of({{"a", {0, 0, 1, 2}}, {"b", {3, 4}}})));
  expect(ok(validate(folder / "toy", {.detail = true})).valid);
}

void a_writer_dropped_with_an_appender_open_leaves_nothing(const fs::path& folder) {
  auto package = create(folder / "toy");
  const auto appender = ok(package->base_table().make_batched_writer());
  ok(appender->append_batch(batch_of({{"a", {1, 2}}})));
  package.reset();
  expect(fs::is_empty(folder));
  refused(appender->append_batch(batch_of({{"b", {1, 2}}})), StatusCode::Invalid, "discarded");
}

void a_faulty_reader_writes_nothing(const fs::path& folder) {
  using Batch = arrow::Result<std::shared_ptr<arrow::RecordBatch>>;
  const auto package = create(folder / "toy");
  auto good = batch_of({{"a", {1, 2}}});
  const auto write = [&](const std::shared_ptr<arrow::Schema>& schema, const std::function<Batch()>& next) {
    return package->base_table().write_table(
        *ok(arrow::RecordBatchReader::MakeFromIterator(arrow::MakeFunctionIterator(next), schema)));
  };
  refused(write(ok(EmbeddedObjectSchema::make(2, arrow::float64())), [&] { return good; }), StatusCode::Invalid,
          "schema");
  refused(write(good->schema(), [] { return arrow::Status::CapacityError("own"); }), StatusCode::CapacityError, "own");
  refused(write(good->schema(), []() -> Batch { throw std::runtime_error("own"); }), StatusCode::UnknownError, "own");
  refused(write(good->schema(), [&] { return good; }), StatusCode::Invalid, "id-duplicate");
  refused(package->base_table().write_table(table_of({{"\xff", {1, 2}}})), StatusCode::Invalid, "UTF8");
  ok(package->finish());
  expect(ok(package->base_table().size()) == 0);
}

std::shared_ptr<arrow::Table> raw_object(const std::string& uri) {
  const auto builder = ok(arrow::RecordBatchBuilder::Make(RawObjectSchema::make(), arrow::default_memory_pool()));
  auto* lists = builder->GetFieldAs<arrow::ListBuilder>(1);
  auto* component = static_cast<arrow::StructBuilder*>(lists->value_builder());
  ok(builder->GetFieldAs<arrow::StringBuilder>(0)->Append("a") & lists->Append());
  ok(component->Append());
  int field = 0;
  for (const auto& text : std::array<std::string, 4>{"body", "text", "text/plain", uri}) {
    ok(static_cast<arrow::StringBuilder*>(component->field_builder(field++))->Append(text));
  }
  return ok(arrow::Table::FromRecordBatches({ok(builder->Flush())}));
}

void payloads_go_in_and_out(const fs::path& folder) {
  for (const bool packed : {false, true}) {
    auto package = ok(DatasetPackage::create(folder / (packed ? "packed" : "loose"), ok(Manifest::raw("notes")),
                                             {.pack_payloads = packed}));
    overwrite(folder / "file", "abc");
    const auto uri = ok(package->add_payload("abc"));
    expect(uri == ok(package->add_payload_file(folder / "file")) && uri.ends_with("b410ff61f20015ad"));
    ok(package->base_table().write_table(raw_object(uri)));
    ok(package->finish());
    const auto component = ok(package->base_table().components("a")).at(0);
    const auto bytes = ok(package->read_payload(component.payload_uri));
    package.reset();
    expect(component.component_id == "body" && component.media_type == "text/plain" && bytes->ToString() == "abc");
  }
}

}  // namespace

// With a path, it publishes a package there for other readers to check.
int main(int argc, char** argv) {
  if (argc == 2) return fs::exists(published(argv[1])) ? 0 : 1;
  return run({manifests_and_dtypes, a_refused_batch_leaves_the_writer_usable,
              a_writer_dropped_with_an_appender_open_leaves_nothing, a_faulty_reader_writes_nothing,
              payloads_go_in_and_out});
}
