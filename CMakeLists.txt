cmake_minimum_required(VERSION 3.22)
project(hibana VERSION 0.1.0 LANGUAGES C)

set(CMAKE_C_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
find_package(Threads REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
add_library(hibana_internal STATIC ${sources})
target_include_directories(hibana_internal PUBLIC src include)
target_compile_definitions(hibana_internal PUBLIC _GNU_SOURCE HIBANA_VERSION="${PROJECT_VERSION}")
target_compile_options(hibana_internal PUBLIC -Wall -Wextra -Wshadow -Werror)
target_link_libraries(hibana_internal PUBLIC Threads::Threads zstd m)
