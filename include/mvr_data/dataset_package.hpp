/// @file
/// @brief A package that is opened or being written.
#pragma once

#include <arrow/buffer.h>

#include <array>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <mvr_data/data_table.hpp>
#include <mvr_data/detail/bridge.hpp>
#include <mvr_data/manifest.hpp>
#include <mvr_data/table_role.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace mvr_data {

/// How a shard's buffers are compressed. Only plain shards are read without a copy.
enum class Compression : uint8_t {
  none,  ///< Plain.
  lz4,   ///< LZ4 frames.
  zstd,  ///< Zstandard.
};

/// How a package is written.
struct WriterOptions {
  Compression compression = Compression::none;              ///< How shards are compressed.
  uint64_t shard_bytes = mvr_writer_options().shard_bytes;  ///< The size at which another pack of payloads begins.
  bool validate = true;              ///< Whether the rules for rows and between tables are checked.
  bool pack_payloads = false;        ///< Whether payloads go into a few packs instead of a file each.
  std::vector<std::string> allow{};  ///< The codes of the doubts in spite of which writing goes on.
};

/// A package, opened for reading or created for writing. It is move-only.
///
/// A new one is written in a hidden sibling folder, and its root does not exist until finish(). Destroying it before
/// then removes everything, and its tables and appenders then refuse.
class DatasetPackage final {
 public:
  /// Opens a published package. It opens no shard and checks no checksum.
  static arrow::Result<std::shared_ptr<DatasetPackage>> open(const std::filesystem::path& root) {
    return adopt(detail::handle<MvrPackage>(mvr_package_open, root.c_str()));
  }

  /// Starts a package at `root`, where nothing may be.
  static arrow::Result<std::shared_ptr<DatasetPackage>> create(const std::filesystem::path& root,
                                                               const Manifest& manifest,
                                                               const WriterOptions& options = {}) {
    const char* compression = options.compression == Compression::lz4    ? "lz4"
                              : options.compression == Compression::zstd ? "zstd"
                                                                         : "none";
    const std::string allow = detail::with_commas(options.allow);
    const MvrWriterOptions given{detail::text(compression), options.shard_bytes, options.validate,
                                 options.pack_payloads, detail::text(allow)};
    return adopt(detail::handle<MvrPackage>(mvr_package_create, root.c_str(), manifest.handle_.get(), given));
  }

  /// Starts a package at `root` from a manifest file, which is copied unchanged.
  static arrow::Result<std::shared_ptr<DatasetPackage>> create(const std::filesystem::path& root,
                                                               const std::filesystem::path& manifest_path,
                                                               const WriterOptions& options = {}) {
    ARROW_ASSIGN_OR_RAISE(const auto manifest,
                          Manifest::adopt(detail::handle<MvrManifest>(mvr_manifest_from_file, manifest_path.c_str())));
    return create(root, manifest, options);
  }

  /// Where the package is, or will be.
  [[nodiscard]] const std::filesystem::path& root_path() const noexcept { return root_; }
  /// The manifest.
  [[nodiscard]] const Manifest& manifest() const noexcept { return manifest_; }
  /// The table of a role.
  [[nodiscard]] const DataTable& table(TableRole role) const noexcept { return tables_[role.number()]; }
  /// The objects that are searched.
  [[nodiscard]] const DataTable& base_table() const noexcept { return table(TableRole::base()); }
  /// The queries.
  [[nodiscard]] const DataTable& query_table() const noexcept { return table(TableRole::query()); }
  /// The judgments.
  [[nodiscard]] const DataTable& ground_truth_table() const noexcept { return table(TableRole::ground_truth()); }

  /// Stores bytes in a new Raw package, once however often they are given. Gives their URI.
  arrow::Result<std::string> add_payload(std::string_view bytes) {
    const MvrBytes given{reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()};
    return detail::one_text(mvr_package_add_payload, handle_.get(), given);
  }

  /// Stores a file's bytes in a new Raw package, once however often they are given, and gives their URI.
  arrow::Result<std::string> add_payload_file(const std::filesystem::path& path) {
    return detail::one_text(mvr_package_add_payload_file, handle_.get(), path.c_str());
  }

  /// A payload's bytes, whether it is loose or packed. They outlive the package.
  [[nodiscard]] arrow::Result<std::shared_ptr<arrow::Buffer>> read_payload(std::string_view uri) const {
    ARROW_ASSIGN_OR_RAISE(auto payload,
                          detail::handle<MvrBuffer>(mvr_package_read_payload, handle_.get(), detail::text(uri)));
    const MvrBytes bytes = mvr_buffer_bytes(payload.get());
    return std::make_shared<Payload>(bytes, std::move(payload));
  }

  /// Closes open appenders, checks the rules between tables, seals, syncs and publishes.
  ///
  /// If a rule fails, the staged data stays: add what is missing and call again. After success it does nothing.
  arrow::Status finish() { return detail::check(mvr_package_finish(handle_.get())); }

 private:
  friend class DataReader;

  struct Payload final : arrow::Buffer {
    Payload(MvrBytes bytes, detail::Handle<MvrBuffer> handle)
        : Buffer(bytes.data, static_cast<int64_t>(bytes.size)), owner(std::move(handle)) {}

    detail::Handle<MvrBuffer> owner;
  };

  DatasetPackage() = default;

  static arrow::Result<std::shared_ptr<DatasetPackage>> adopt(arrow::Result<detail::Handle<MvrPackage>> handle) {
    DatasetPackage package;
    ARROW_ASSIGN_OR_RAISE(package.handle_, std::move(handle));
    const MvrPackage* raw = package.handle_.get();
    package.root_ = mvr_package_root(raw);
    ARROW_ASSIGN_OR_RAISE(package.manifest_, Manifest::adopt(detail::handle<MvrManifest>(mvr_package_manifest, raw)));
    for (uint32_t role = 0; role < package.tables_.size(); ++role) {
      ARROW_ASSIGN_OR_RAISE(auto table, detail::handle<MvrTable>(mvr_package_table, raw, role));
      package.tables_[role] = DataTable(std::move(table));
    }
    return std::make_shared<DatasetPackage>(std::move(package));
  }

  detail::Handle<MvrPackage> handle_;
  std::filesystem::path root_;
  Manifest manifest_;
  std::array<DataTable, 3> tables_{DataTable(), DataTable(), DataTable()};
};

}  // namespace mvr_data
