cmake_minimum_required(VERSION 3.16)
project(words C CXX)

find_package(frameweft 0.1 REQUIRED)

add_library(Shout MODULE shout.c)
target_link_libraries(Shout PRIVATE frameweft::weft)

add_library(Tally MODULE tally.cpp)
target_link_libraries(Tally PRIVATE frameweft::weft)

configure_file(words.pbtxt words.pbtxt COPYONLY)
