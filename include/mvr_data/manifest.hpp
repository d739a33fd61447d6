/// @file
/// @brief What a package says about itself.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <mvr_data/detail/bridge.hpp>
#include <mvr_data/table_role.hpp>
#include <mvr_data/vector_dtypes.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace mvr_data {

/// What a package's objects hold.
enum class PackageKind : uint8_t {
  raw,       ///< Content: text, images, sound.
  embedded,  ///< Vectors.
};

/// The vectors of an Embedded package.
struct VectorConfig {
  int32_t dimension = 0;                   ///< The values in one vector.
  std::shared_ptr<arrow::DataType> dtype;  ///< The type of each value.
  std::string scoring;                     ///< `chamfer` is MaxSim over dot products.
};

/// The other keys of a manifest that is made in code, as in `{.license = "MIT"}`.
struct ManifestKeys {
  std::string data_version = "1";                         ///< The collection's version.
  std::optional<std::string> description = std::nullopt;  ///< What the collection is.
  std::optional<std::string> license = std::nullopt;      ///< Its licence.
  std::optional<std::string> source = std::nullopt;       ///< Where it came from.
  std::optional<std::string> extensions = std::nullopt;   ///< The publisher's own keys, as a JSON object.
};

/// A checked `manifest.json`.
class Manifest {
 public:
  /// Reads the manifest of the package at `root`.
  static arrow::Result<Manifest> load(const std::filesystem::path& root) {
    return adopt(detail::handle<MvrManifest>(mvr_manifest_load, root.c_str()));
  }

  /// The manifest of a Raw package.
  static arrow::Result<Manifest> raw(std::string_view data_name, const ManifestKeys& keys = {}) {
    return make(data_name, keys, {});
  }

  /// The manifest of an Embedded package.
  static arrow::Result<Manifest> embedded(std::string_view data_name, int64_t dimension,
                                          const std::shared_ptr<arrow::DataType>& dtype,
                                          std::string_view scoring = "chamfer", const ManifestKeys& keys = {}) {
    ARROW_ASSIGN_OR_RAISE(const auto name, VectorDtypes::name(dtype));
    MvrManifestKeys vector{};
    vector.dtype = detail::text(name);
    vector.scoring = detail::text(scoring);
    vector.dimension = dimension;
    return make(data_name, keys, vector);
  }

  /// The version of the format.
  [[nodiscard]] const std::string& format_version() const noexcept { return format_version_; }
  /// Raw or Embedded.
  [[nodiscard]] PackageKind package_kind() const noexcept { return vector_ ? PackageKind::embedded : PackageKind::raw; }
  /// The collection's name.
  [[nodiscard]] const std::string& data_name() const noexcept { return data_name_; }
  /// The collection's version.
  [[nodiscard]] const std::string& data_version() const noexcept { return keys_.data_version; }
  /// What the collection is.
  [[nodiscard]] const std::optional<std::string>& description() const noexcept { return keys_.description; }
  /// The collection's licence.
  [[nodiscard]] const std::optional<std::string>& license() const noexcept { return keys_.license; }
  /// Where the collection came from.
  [[nodiscard]] const std::optional<std::string>& source() const noexcept { return keys_.source; }
  /// The vectors' shape and type, in an Embedded package.
  [[nodiscard]] const std::optional<VectorConfig>& vector_config() const noexcept { return vector_; }
  /// The publisher's own keys, as a JSON object that may be empty.
  [[nodiscard]] const std::string& extensions() const noexcept { return extensions_; }

  /// The canonical schema of a table.
  [[nodiscard]] std::shared_ptr<arrow::Schema> table_schema(TableRole role) const {
    return detail::schema(mvr_manifest_schema, handle_.get(), role.number()).ValueOr(nullptr);
  }

 private:
  friend class DataReader;
  friend class DatasetPackage;

  Manifest() = default;

  static arrow::Result<Manifest> make(std::string_view data_name, const ManifestKeys& keys, MvrManifestKeys all) {
    all.data_name = detail::text(data_name);
    all.data_version = detail::text(keys.data_version);
    all.description = detail::optional_text(keys.description);
    all.license = detail::optional_text(keys.license);
    all.source = detail::optional_text(keys.source);
    all.extensions = detail::optional_text(keys.extensions);
    return adopt(detail::handle<MvrManifest>(mvr_manifest_make, &all));
  }

  static arrow::Result<Manifest> adopt(arrow::Result<detail::Handle<MvrManifest>> handle) {
    Manifest manifest;
    ARROW_ASSIGN_OR_RAISE(manifest.handle_, std::move(handle));
    ARROW_ASSIGN_OR_RAISE(const auto all, detail::value<MvrManifestKeys>(mvr_manifest_keys, manifest.handle_.get()));
    manifest.format_version_ = detail::copy(all.format_version);
    manifest.data_name_ = detail::copy(all.data_name);
    manifest.extensions_ = detail::copy(all.extensions);
    manifest.keys_ = {detail::copy(all.data_version), detail::optional_copy(all.description),
                      detail::optional_copy(all.license), detail::optional_copy(all.source)};
    if (all.dtype.data) {
      ARROW_ASSIGN_OR_RAISE(auto dtype, VectorDtypes::parse(detail::copy(all.dtype)));
      manifest.vector_ = {static_cast<int32_t>(all.dimension), std::move(dtype), detail::copy(all.scoring)};
    }
    return manifest;
  }

  std::shared_ptr<const MvrManifest> handle_;
  std::string format_version_;
  std::string data_name_;
  std::string extensions_;
  ManifestKeys keys_;
  std::optional<VectorConfig> vector_;
};

}  // namespace mvr_data
