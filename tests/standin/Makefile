# Builds the stand-in for libcuda.so in OUT. Run from the project's root.
OUT ?= target/standin
HERE := tests/standin

# Instructions round as they do on a GPU: fused only where they say so.
FLAGS := -std=c++20 -O1 -g1 -march=native -ffp-contract=off -fno-math-errno -fno-trapping-math \
	-fno-strict-aliasing -fPIC -fvisibility=hidden -Wall -Wextra
PARTS := ptx_operations driver memory ptx_accesses ptx_parser warps

$(OUT)/libcuda.so: $(PARTS:%=$(OUT)/%.o)
	$(CXX) $(FLAGS) -shared -o $@.new $^
	mv $@.new $@

$(OUT)/%.o: $(HERE)/%.cpp $(wildcard $(HERE)/*.h) $(HERE)/Makefile | $(OUT)
	$(CXX) $(FLAGS) -c -o $@ $<

$(OUT)/ptx_operations.o $(OUT)/ptx_accesses.o $(OUT)/warps.o: FLAGS += -O2 -ftree-vectorize

$(OUT):
	mkdir -p $@
