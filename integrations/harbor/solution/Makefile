CXX = g++
CXXFLAGS = -O2 -std=c++17

all: chess_engine

chess_engine: engine.cpp
	$(CXX) $(CXXFLAGS) -o chess_engine engine.cpp

clean:
	rm -f chess_engine

.PHONY: all clean
