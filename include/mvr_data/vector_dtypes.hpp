/// @file
/// @brief The eleven types that a vector's values may have.
#pragma once

#include <memory>
#include <mvr_data/detail/bridge.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace mvr_data {

/// Converts between the manifest's dtype names and Arrow types.
struct VectorDtypes {
  /// The type that a name such as `float16` stands for.
  static arrow::Result<std::shared_ptr<arrow::DataType>> parse(std::string_view name) {
    ARROW_ASSIGN_OR_RAISE(auto type, detail::value<ArrowSchema>(mvr_dtype_parse, detail::text(name)));
    return arrow::ImportType(&type);
  }

  /// The manifest's name for a type.
  static arrow::Result<std::string> name(const std::shared_ptr<arrow::DataType>& dtype) {
    if (!dtype) return arrow::Status::Invalid("the dtype is null");
    ArrowSchema type{};
    ARROW_RETURN_NOT_OK(arrow::ExportType(*dtype, &type));
    const auto name = detail::value<MvrText>(mvr_dtype_name, &type);
    type.release(&type);
    ARROW_RETURN_NOT_OK(name.status());
    return detail::copy(*name);
  }

  /// Every supported type.
  static std::vector<std::shared_ptr<arrow::DataType>> all() {
    std::vector<std::shared_ptr<arrow::DataType>> types;
    for (const auto& name : detail::copy(detail::Handle<MvrTexts>(mvr_dtype_names()))) {
      types.push_back(parse(name).ValueOr(nullptr));
    }
    return types;
  }
};

}  // namespace mvr_data
