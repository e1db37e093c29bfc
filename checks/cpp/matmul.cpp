// Multiplies matrices through tiles in local memory. The build defines TILE, as for the kernel.

#include "grid.hpp"

int main(int argc, char **argv)
{
    if (argc != 2)
        host_fail("usage: matmul KERNEL");

    constexpr cl_int n = 12 * TILE;
    const Grid a = random_grid(n * n, 1), b = random_grid(n * n, 2);
    Grid actual(n * n), expected(n * n);
    for (int row = 0; row < n; row++)
        for (int col = 0; col < n; col++)
            for (int k = 0; k < n; k++)
                expected[row * n + col] += a[row * n + k] * b[k * n + col];

    const Host host = host_open();
    const Kernel kernel(host_kernel_from_file(&host, argv[1], "matmul_tiled"));
    const Buffer left = upload(host, a), right = upload(host, b), product = upload(host, actual);
    set_arguments(kernel, left.get(), right.get(), n, product.get());
    const size_t global[] = {n, n}, local[] = {TILE, TILE};
    host_run(&host, kernel.get(), 2, global, local, product.get(), bytes(actual), actual.data());

    expect_close(actual, expected);
    host_close(&host);
}
