cmake_minimum_required(VERSION 3.22)
project(query LANGUAGES C)

find_package(hibana 0.1 REQUIRED)

add_executable(query query.c)
target_link_libraries(query PRIVATE hibana::hibana)

add_executable(query_static query.c)
target_link_libraries(query_static PRIVATE hibana::static)
