// Grids of floats on the host and on the device, for the C++ checks.
#pragma once

#include "host.h"

#include <cmath>
#include <cstdio>
#include <memory>
#include <random>
#include <vector>

using Grid = std::vector<float>;

struct Release {
    void operator()(cl_mem buffer) const { HOST_CHECK(clReleaseMemObject(buffer)); }
    void operator()(cl_kernel kernel) const { HOST_CHECK(clReleaseKernel(kernel)); }
};
using Buffer = std::unique_ptr<_cl_mem, Release>;
using Kernel = std::unique_ptr<_cl_kernel, Release>;

inline size_t bytes(const Grid &grid)
{
    return grid.size() * sizeof(float);
}

inline Grid random_grid(size_t size, unsigned seed)
{
    std::minstd_rand random(seed);
    Grid grid(size);
    for (float &value : grid)
        value = random() % 1000 / 1000.0f;
    return grid;
}

inline Buffer upload(const Host &host, const Grid &grid)
{
    return Buffer(host_buffer(&host, CL_MEM_READ_WRITE, bytes(grid), grid.data()));
}

template <typename... Arguments>
void set_arguments(const Kernel &kernel, const Arguments &...arguments)
{
    cl_uint index = 0;
    (HOST_SET_ARG(kernel.get(), index++, arguments), ...);
}

inline void expect_close(const Grid &actual, const Grid &expected)
{
    for (size_t i = 0; i < expected.size(); i++)
        if (!(std::abs(actual[i] - expected[i]) <= 1e-5f * (1 + std::abs(expected[i]))))
            host_fail("element %zu is %g, not %g", i, actual[i], expected[i]);
    std::printf("%zu elements are right\n", expected.size());
}
