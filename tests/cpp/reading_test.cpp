#include <sstream>
#include <thread>

#include "support.hpp"

namespace {

using arrow::StatusCode;

static_assert(std::is_final_v<DataReader> && std::is_nothrow_move_constructible_v<DataReader> &&
              std::is_nothrow_move_assignable_v<DataReader>);
static_assert(!std::is_copy_constructible_v<DataReader> && !std::is_copy_assignable_v<DataReader>);
static_assert(!std::is_copy_constructible_v<DatasetPackage> && !std::is_copy_constructible_v<BatchAppender>);
static_assert(std::is_aggregate_v<TableInfo> && TableRole::base() != TableRole::query());
static_assert(std::is_same_v<decltype(&DataReader::root_path), const fs::path& (DataReader::*)() const noexcept>);
static_assert(std::is_same_v<decltype(&DataReader::manifest), const Manifest& (DataReader::*)() const noexcept>);
static_assert(
    std::is_same_v<decltype(&DataReader::table_info), const TableInfo& (DataReader::*)(TableRole) const noexcept>);

arrow::Result<int64_t> count_rows(const std::filesystem::path& root) {
  ARROW_ASSIGN_OR_RAISE(std::shared_ptr<mvr_data::DataReader> reader, mvr_data::DataReader::open(root));
  ARROW_ASSIGN_OR_RAISE(std::shared_ptr<arrow::RecordBatchReader> scanner,
                        reader->get_batched_scanner(mvr_data::TableRole::base()));
  int64_t rows = 0;
  for (std::shared_ptr<arrow::RecordBatch> batch;;) {
    ARROW_RETURN_NOT_OK(scanner->ReadNext(&batch));
    if (!batch) return rows;
    rows += batch->num_rows();
  }
}

void a_reader_describes_and_scans(const fs::path& folder) {
  const auto reader = ok(DataReader::open(published(folder / "toy") / "."));
  expect(reader->root_path() == folder / "toy" && reader->manifest().package_kind() == PackageKind::embedded);
  expect(reader->table_info(TableRole::base()).shards ==
         std::vector<std::string>{"base/part-00000.arrow", "base/part-00001.arrow"});
  expect(ok(count_rows(folder / "toy")) == 3);
  const auto judgments = ok(reader->read_table(TableRole::ground_truth()));
  expect(judgments->num_rows() == 0 && judgments->schema()->Equals(GroundTruthSchema::make()));
  refused(DataReader::open(folder / "absent").status(), StatusCode::IOError, "absent");
}

void scanners_and_batches_outlive_their_reader(const fs::path& folder) {
  auto scanner = ok(ok(DataReader::open(published(folder / "toy")))->get_batched_scanner(TableRole::base()));
  const auto first = ok(scanner->Next());
  const auto second = ok(scanner->Next());
  scanner.reset();
  expect(first->Equals(*batch_of({{"a", {1, 2, 3, 4}}, {"b", {5, 6}}})) && second->Equals(*batch_of({{"c", {7, 8}}})));
}

void a_moved_reader_keeps_its_references(const fs::path& folder) {
  auto first = ok(DataReader::open(published(folder / "toy")));
  const Manifest& manifest = first->manifest();
  const DataReader second = std::move(*first);
  refused(first->read_table(TableRole::base()).status(), StatusCode::Invalid, "moved");
  expect(first->root_path().empty());
  first.reset();
  expect(manifest.data_name() == "toy" && ok(second.read_table(TableRole::base()))->num_rows() == 3);
}

void damage_comes_from_the_read_that_meets_it(const fs::path& folder) {
  overwrite(published(folder / "toy") / "base/part-00001.arrow", "ARROW1 and no more");
  const auto scanner = ok(ok(DataReader::open(folder / "toy"))->get_batched_scanner(TableRole::base()));
  expect(ok(scanner->Next())->num_rows() == 2);
  refused(scanner->Next().status(), StatusCode::Invalid, "part-00001.arrow");
  refused(scanner->Next().status(), StatusCode::Invalid, "part-00001.arrow");
  refused(Checksum::verify(folder / "toy"), StatusCode::Invalid, "part-00001.arrow");
  const auto report = ok(validate(folder / "toy"));
  expect(!report.valid && report.issues.at(0).code == "checksum-mismatch" &&
         report.issues.at(1).code == "shard-corrupt" && report.issues.at(0).severity == Severity::error);
}

void no_cut_or_altered_shard_crashes(const fs::path& folder) {
  for (const auto compression : {Compression::none, Compression::lz4, Compression::zstd}) {
    const auto root = published(folder / std::to_string(static_cast<int>(compression)), {.compression = compression});
    const auto shard = root / "base/part-00000.arrow";
    const std::string whole = (std::stringstream() << std::ifstream(shard, std::ios::binary).rdbuf()).str();
    const auto reader = ok(DataReader::open(root));
    for (size_t at = 0; at < whole.size(); ++at) {
      overwrite(shard, whole.substr(0, at));
      refused(reader->read_table(TableRole::base()).status(), StatusCode::Invalid, "part-00000.arrow");
      overwrite(shard, whole.substr(0, at) + static_cast<char>(-1 - whole[at]) + whole.substr(at + 1));
      if (const auto table = reader->read_table(TableRole::base()); table.ok()) {
        ok((*table)->ValidateFull());
      } else {
        refused(table.status(), StatusCode::Invalid, "part-00000.arrow");
      }
    }
  }
}

void a_lost_table_is_not_an_empty_one(const fs::path& folder) {
  const auto root = published(folder / "toy");
  for (const auto* lost : {"base/part-00001.arrow", "base"}) {
    fs::remove_all(root / lost);
    const auto reader = ok(DataReader::open(root));
    refused(reader->read_table(TableRole::base()).status(), StatusCode::IOError, "base/part-0000");
    expect(ok(reader->read_table(TableRole::query()))->num_rows() == 0);
    const auto package = ok(DatasetPackage::open(root));
    refused(package->base_table().size().status(), StatusCode::IOError, "base/part-0000");
    refused(package->base_table().contains("a").status(), StatusCode::IOError, "base/part-0000");
  }
}

void vectors_are_typed_views(const fs::path& folder) {
  auto package = ok(DatasetPackage::open(published(folder / "toy")));
  const auto& base = package->base_table();
  const auto a = ok(base.vectors<float>("a"));
  expect(ok(base.vectors<float>("a")).values().data() == a.values().data());
  expect(ok(base.vectors_at<float>(2))[0][1] == 8 && ok(base.size()) == 3 && !ok(base.contains("z")));
  expect(ok(base.ids()) == std::vector<std::string>{"a", "b", "c"});
  expect(ok(base.take({"c", "b"}))->Equals(*table_of({{"c", {7, 8}}, {"b", {5, 6}}})));
  refused(base.vectors<float>(std::string("a\0z", 3)).status(), StatusCode::KeyError, "no object");
  refused(base.vectors<arrow::util::Float16>("a").status(), StatusCode::TypeError, "are float32");
  refused(base.vectors_at<float>(3).status(), StatusCode::Invalid, "no row 3");
  package.reset();
  expect(
      a.rows() == 2 && a.dimension() == 2 &&
      std::ranges::equal(a.values(), std::array{1, 2, 3, 4}, {}, [](float value) { return static_cast<int>(value); }));
}

void tokens_have_a_row_for_each_vector(const fs::path& /*folder*/) {
  const auto package = ok(DatasetPackage::open(fs::path(FROZEN_PACKAGES) / "embedded-tokens"));
  const auto tokens = ok(package->base_table().tokens("text"));
  expect(tokens->num_rows() == 2 && tokens->ColumnNames() == std::vector<std::string>{"token_id", "token", "span"});
  expect(ok(tokens->GetColumnByName("token")->GetScalar(1))->ToString() == "é");
  expect(ok(package->base_table().tokens("none")) == nullptr);
  refused(package->base_table().tokens("absent").status(), StatusCode::KeyError, "no object");
}

void quantised_vectors_are_decoded(const fs::path& /*folder*/) {
  const auto package = ok(DatasetPackage::open(fs::path(FROZEN_PACKAGES) / "embedded-signs"));
  const auto decoded = ok(package->base_table().vectors<float>("a"));
  expect(decoded.rows() == 3 && decoded.dimension() == 8 && decoded[0][0] == 1 && decoded[0][1] == -1);
  const auto codes = ok(package->base_table().stored_vectors<uint8_t>("a"));
  expect(codes.dimension() == 1 && codes[0][0] == 0b1000'0011);
  refused(package->base_table().vectors<uint8_t>("a").status(), StatusCode::TypeError, "float32");

  // Its first vector was made from 5, -3 and so on.
  const auto residual = ok(DatasetPackage::open(fs::path(FROZEN_PACKAGES) / "embedded-residual"));
  const auto near = ok(residual->base_table().vectors<float>("a"));
  expect(near.dimension() == 8 && near[0][0] > 4.7F && near[0][0] < 5.3F && near[0][1] < -2.7F);
}

void a_refresh_seals_lost_data_only_if_that_is_allowed(const fs::path& folder) {
  const auto root = published(folder / "toy");
  fs::remove(root / "base/part-00001.arrow");
  refused(Checksum::refresh(root), StatusCode::Invalid, "[data-changed]");
  ok(Checksum::refresh(root, {"data-changed"}));
  ok(Checksum::verify(root));
}

void threads_share_a_package(const fs::path& folder) {
  const auto package = ok(DatasetPackage::open(published(folder / "toy")));
  std::array<std::thread, 4> threads;
  for (auto& thread : threads)
    thread = std::thread([&] { expect(ok(package->base_table().vectors<float>("b"))[0][0] == 5); });
  for (auto& thread : threads) thread.join();
}

}  // namespace

int main() {
  return run({a_reader_describes_and_scans, scanners_and_batches_outlive_their_reader,
              a_moved_reader_keeps_its_references, damage_comes_from_the_read_that_meets_it,
              no_cut_or_altered_shard_crashes, a_lost_table_is_not_an_empty_one, vectors_are_typed_views,
              tokens_have_a_row_for_each_vector, quantised_vectors_are_decoded,
              a_refresh_seals_lost_data_only_if_that_is_allowed, threads_share_a_package});
}
