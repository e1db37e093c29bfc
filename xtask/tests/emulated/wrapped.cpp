// A call that fails inside Khronos's wrapper. The finding must name this file.
#define CL_HPP_TARGET_OPENCL_VERSION 300
#include <CL/opencl.hpp>

int main() {
  cl::Buffer empty(cl::Context(CL_DEVICE_TYPE_ALL), CL_MEM_READ_WRITE, 0);
}
