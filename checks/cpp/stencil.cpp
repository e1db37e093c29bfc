// Diffuses heat for several steps over a grid that the work-groups don't divide.

#include "grid.hpp"

#include <algorithm>

constexpr cl_int width = 123, height = 77;

static Grid step(const Grid &grid)
{
    auto at = [&](int x, int y) {
        return grid[std::clamp(y, 0, height - 1) * width + std::clamp(x, 0, width - 1)];
    };
    Grid next;
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            next.push_back(0.6f * at(x, y) +
                           0.1f * (at(x - 1, y) + at(x + 1, y) + at(x, y - 1) + at(x, y + 1)));
    return next;
}

int main(int argc, char **argv)
{
    if (argc != 2)
        host_fail("usage: stencil KERNEL");

    Grid expected = random_grid(width * height, 1), actual(expected.size());
    const Host host = host_open();
    const Kernel kernel(host_kernel_from_file(&host, argv[1], "stencil"));
    Buffer from = upload(host, expected), to = upload(host, actual);
    const size_t global[] = {128, 80}, local[] = {16, 4};
    for (int i = 0; i < 10; i++) {
        set_arguments(kernel, from.get(), width, height, to.get());
        host_run(&host, kernel.get(), 2, global, local, to.get(), bytes(actual), actual.data());
        std::swap(from, to);
        expected = step(expected);
    }

    expect_close(actual, expected);
    host_close(&host);
}
