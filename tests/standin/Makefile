# Builds the stand-in for libcuda.so in OUT, from the kernels in SHADERS. Run from the project's root.
OUT ?= target/standin
SHADERS ?= shaders-cuda
HERE := tests/standin

# The kernels round as they do on a GPU: fused only where they say so.
FLAGS := -std=c++17 -O2 -g1 -march=native -ffp-contract=off -fno-math-errno -fno-strict-aliasing \
	-fcf-protection=none -fPIC -fvisibility=hidden -Wall -Wextra -Wno-unknown-pragmas
ifdef SANITIZE
FLAGS += -O1 -Werror -fsanitize=address,undefined,bounds-strict,float-cast-overflow -fno-sanitize-recover=all
endif

KERNELS := $(patsubst $(SHADERS)/%.cu,$(OUT)/%.kernel.o,$(wildcard $(SHADERS)/*.cu))
PARTS := driver memory threads ptx_kernel ptx_operations ptx_parser

$(OUT)/libcuda.so: $(KERNELS) $(PARTS:%=$(OUT)/%.o)
	$(CXX) $(FLAGS) -shared -o $@.new $^
	mv $@.new $@

$(OUT)/%.kernel.o: $(SHADERS)/%.cu $(wildcard $(SHADERS)/*.cuh $(SHADERS)/*/*.cuh) $(HERE)/kernel.cpp \
		$(HERE)/device.h $(HERE)/Makefile | $(OUT)
	$(CXX) $(FLAGS) -I$(SHADERS) -DKERNEL=render_$* -DKERNEL_FILE='"$*.cu"' -c -o $@ $(HERE)/kernel.cpp

$(OUT)/%.o: $(HERE)/%.cpp $(wildcard $(HERE)/*.h) $(HERE)/Makefile | $(OUT)
	$(CXX) $(FLAGS) -c -o $@ $<

# GCC 12 warns falsely inside <regex> when it sanitizes.
$(OUT)/ptx_operations.o: FLAGS += -Wno-maybe-uninitialized

$(OUT):
	mkdir -p $@
