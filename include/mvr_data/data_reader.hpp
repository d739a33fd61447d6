/// @file
/// @brief Reads a package's tables without copying them.
#pragma once

#include <array>
#include <filesystem>
#include <memory>
#include <mvr_data/dataset_package.hpp>
#include <mvr_data/manifest.hpp>
#include <mvr_data/table_role.hpp>
#include <string>
#include <utility>
#include <vector>

namespace mvr_data {

/// A table's schema and files.
struct TableInfo {
  std::shared_ptr<arrow::Schema> schema;  ///< The canonical schema.
  std::vector<std::string> shards;        ///< The shards, relative to the root, in numeric order.
};

/// Reads a package's tables without copying them. Threads can share it.
///
/// It is move-only. The references that it gives follow it through a move; a reader that was moved from is empty.
class DataReader final {
 public:
  /// Makes the root canonical, loads the manifest and lists the tables' folders. It opens no shard.
  static arrow::Result<std::shared_ptr<DataReader>> open(const std::filesystem::path& root) {
    ARROW_ASSIGN_OR_RAISE(const auto package, DatasetPackage::open(root));
    auto state = std::make_unique<State>(State{std::move(*package), {}});
    for (const auto role : {TableRole::base(), TableRole::query(), TableRole::ground_truth()}) {
      ARROW_ASSIGN_OR_RAISE(auto shards, detail::texts(mvr_table_shards, state->package.table(role).handle_.get()));
      state->tables[role.number()] = {state->package.manifest().table_schema(role), std::move(shards)};
    }
    return std::make_shared<DataReader>(DataReader(std::move(state)));
  }

  /// The package's folder, absolute and without links.
  [[nodiscard]] const std::filesystem::path& root_path() const noexcept { return state().package.root_path(); }
  /// The manifest.
  [[nodiscard]] const Manifest& manifest() const noexcept { return state().package.manifest(); }
  /// A table's schema and shards.
  [[nodiscard]] const TableInfo& table_info(TableRole role) const noexcept { return state().tables[role.number()]; }

  /// Starts a pass over a table. A fault in a shard comes from the read that meets it.
  ///
  /// The scanner and its batches outlive the reader.
  [[nodiscard]] arrow::Result<std::shared_ptr<arrow::RecordBatchReader>> get_batched_scanner(TableRole role) const {
    return state().package.table(role).make_batched_reader();
  }

  /// A whole table, over the mapped shards.
  [[nodiscard]] arrow::Result<std::shared_ptr<arrow::Table>> read_table(TableRole role) const {
    return state().package.table(role).read_table();
  }

 private:
  struct State {
    DatasetPackage package;
    std::array<TableInfo, 3> tables;
  };

  explicit DataReader(std::unique_ptr<const State> state) noexcept : state_(std::move(state)) {}

  [[nodiscard]] const State& state() const noexcept {
    static const State empty{DatasetPackage(), {}};
    return state_ ? *state_ : empty;
  }

  std::unique_ptr<const State> state_;
};

}  // namespace mvr_data
