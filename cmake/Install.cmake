include(CMakePackageConfigHelpers)

set(mvr_data_config_dir "${CMAKE_INSTALL_LIBDIR}/cmake/MVRData")
configure_package_config_file(cmake/MVRDataConfig.cmake.in MVRDataConfig.cmake
  INSTALL_DESTINATION "${mvr_data_config_dir}" PATH_VARS CMAKE_INSTALL_LIBDIR)
write_basic_package_version_file(MVRDataConfigVersion.cmake COMPATIBILITY AnyNewerVersion)

install(DIRECTORY include/mvr_data DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(PROGRAMS "${mvr_data_library}" DESTINATION "${CMAKE_INSTALL_LIBDIR}")
install(TARGETS mvr_data mvr_data_c EXPORT MVRDataTargets)
install(EXPORT MVRDataTargets NAMESPACE MVRData:: DESTINATION "${mvr_data_config_dir}")
install(FILES cmake/MVRDataArrow.cmake "${PROJECT_BINARY_DIR}/MVRDataConfig.cmake"
  "${PROJECT_BINARY_DIR}/MVRDataConfigVersion.cmake" DESTINATION "${mvr_data_config_dir}")
