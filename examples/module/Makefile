# Builds the two modules with pkg-config. CMakeLists.txt does the same with CMake.
WEFT_FLAGS = -shared -fPIC -fvisibility=hidden $(shell pkg-config --cflags --libs frameweft)

.PHONY: all
all: libShout.so libTally.so

libShout.so: shout.c
	$(CC) $(CFLAGS) $< $(WEFT_FLAGS) -o $@

libTally.so: tally.cpp
	$(CXX) $(CXXFLAGS) $< $(WEFT_FLAGS) -o $@
