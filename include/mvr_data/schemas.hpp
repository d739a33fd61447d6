/// @file
/// @brief The three canonical schemas.
#pragma once

#include <cstdint>
#include <memory>
#include <mvr_data/detail/bridge.hpp>
#include <mvr_data/vector_dtypes.hpp>

namespace mvr_data {

/// The schema of a Raw package's objects and queries.
struct RawObjectSchema {
  /// The schema.
  static std::shared_ptr<arrow::Schema> make() { return detail::schema(mvr_schema_raw).ValueOr(nullptr); }
};

/// The schema of an Embedded package's objects and queries.
struct EmbeddedObjectSchema {
  /// The schema for vectors of this dimension and dtype.
  static arrow::Result<std::shared_ptr<arrow::Schema>> make(int64_t dimension,
                                                            const std::shared_ptr<arrow::DataType>& dtype) {
    ARROW_ASSIGN_OR_RAISE(const auto name, VectorDtypes::name(dtype));
    return detail::schema(mvr_schema_embedded, dimension, detail::text(name));
  }
};

/// The schema of the judgments.
struct GroundTruthSchema {
  /// The schema.
  static std::shared_ptr<arrow::Schema> make() { return detail::schema(mvr_schema_ground_truth).ValueOr(nullptr); }
};

}  // namespace mvr_data
