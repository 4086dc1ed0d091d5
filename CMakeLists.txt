cmake_minimum_required(VERSION 3.22)
project(hibana VERSION 0.1.0 DESCRIPTION "Spark SQL without the JVM" LANGUAGES C)

option(HIBANA_WERROR "Treat warnings as errors" OFF)
option(HIBANA_TESTS "Build the unit tests, which need cmocka" ${PROJECT_IS_TOP_LEVEL})
set(HIBANA_SANITIZE "" CACHE STRING "Sanitizer: address (with undefined behaviour) or thread")
set(HIBANA_BATCH_ROWS "" CACHE STRING "Rows in a batch, if not the default; the tests use 7")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/compiler.cmake)
include(cmake/dependencies.cmake)
include(cmake/libraries.cmake)

file(GLOB command_sources CONFIGURE_DEPENDS cli/*.c)
add_executable(hibana ${command_sources})
target_link_libraries(hibana PRIVATE hibana_static)

include(cmake/install.cmake)

if(HIBANA_TESTS)
  enable_testing()
  include(cmake/unit_tests.cmake)
endif()
