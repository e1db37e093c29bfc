// Counts bytes with local and global atomics.

#include "host.h"

#include <stdio.h>

enum { COUNT = 300001, BINS = 256 };

int main(int argc, char **argv)
{
    if (argc != 2)
        host_fail("usage: histogram KERNEL");

    static cl_uchar data[COUNT];
    cl_uint count = COUNT, bins[BINS] = {0}, expected[BINS] = {0};
    for (cl_uint i = 0; i < COUNT; i++) {
        data[i] = i * i >> 7;
        expected[data[i]]++;
    }

    Host host = host_open();
    cl_kernel kernel = host_kernel_from_file(&host, argv[1], "histogram");
    cl_mem input = host_buffer(&host, CL_MEM_READ_ONLY, sizeof data, data);
    cl_mem output = host_buffer(&host, CL_MEM_READ_WRITE, sizeof bins, bins);
    HOST_SET_ARG(kernel, 0, input);
    HOST_SET_ARG(kernel, 1, count);
    HOST_SET_ARG(kernel, 2, output);
    host_run(&host, kernel, 1, &(size_t){96 * 40}, &(size_t){96}, output, sizeof bins, bins);

    for (int bin = 0; bin < BINS; bin++)
        if (bins[bin] != expected[bin])
            host_fail("bin %d has %u, not %u", bin, bins[bin], expected[bin]);
    printf("%d bins are right\n", BINS);

    HOST_CHECK(clReleaseMemObject(input));
    HOST_CHECK(clReleaseMemObject(output));
    HOST_CHECK(clReleaseKernel(kernel));
    host_close(&host);
}
