/// @file
/// @brief All of the MVR-Data C++ API.
#pragma once

#include <mvr_data/batch_appender.hpp>
#include <mvr_data/checksum.hpp>
#include <mvr_data/data_reader.hpp>
#include <mvr_data/data_table.hpp>
#include <mvr_data/dataset_package.hpp>
#include <mvr_data/manifest.hpp>
#include <mvr_data/schemas.hpp>
#include <mvr_data/table_role.hpp>
#include <mvr_data/validate.hpp>
#include <mvr_data/vector_dtypes.hpp>
#include <mvr_data/vector_view.hpp>
