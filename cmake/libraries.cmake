# src/ is compiled once, and those objects make both libraries.
file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.c)
add_library(hibana_objects OBJECT ${library_sources})
set_target_properties(hibana_objects PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(hibana_objects PRIVATE src include)
target_link_libraries(hibana_objects PRIVATE hibana_dependencies)

add_library(hibana_shared SHARED $<TARGET_OBJECTS:hibana_objects>)
target_link_libraries(hibana_shared PRIVATE hibana_dependencies)
set_target_properties(hibana_shared PROPERTIES
  EXPORT_NAME hibana
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR})

# Visibility means nothing in an archive. So the objects are linked into one, whose hidden symbols
# are then made local: internal names cannot collide with those of the user's program.
set(prelinked ${PROJECT_BINARY_DIR}/hibana.o)
add_custom_command(
  OUTPUT ${prelinked}
  COMMAND ${CMAKE_C_COMPILER} -r -nostdlib -o ${prelinked} $<TARGET_OBJECTS:hibana_objects>
  COMMAND ${CMAKE_OBJCOPY} --localize-hidden ${prelinked}
  DEPENDS hibana_objects $<TARGET_OBJECTS:hibana_objects>
  COMMENT "Prelinking hibana.o"
  COMMAND_EXPAND_LISTS VERBATIM)
add_library(hibana_static STATIC ${prelinked})
target_link_libraries(hibana_static INTERFACE
  $<BUILD_INTERFACE:hibana_dependencies> "$<INSTALL_INTERFACE:${dependency_flags}>")
set_target_properties(hibana_static PROPERTIES EXPORT_NAME static LINKER_LANGUAGE C)

foreach(library hibana_shared hibana_static)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME hibana)
  target_include_directories(${library} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endforeach()
