cmake_minimum_required(VERSION 3.25)
project(consumer C)
find_package(pixkiln 1 REQUIRED)

add_executable(with_shared main.c)
target_link_libraries(with_shared pixkiln::pixkiln)
add_executable(with_static main.c)
target_link_libraries(with_static pixkiln::static)
