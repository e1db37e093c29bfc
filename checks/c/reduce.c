// Sums an array by running a tree reduction until one value is left.

#include "host.h"

#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 100003 };

int main(int argc, char **argv)
{
    size_t group = argc == 3 ? strtoul(argv[2], NULL, 10) : 0;
    if (group < 2 || (group & (group - 1)) != 0)
        host_fail("usage: reduce KERNEL GROUP-SIZE, where the size is a power of two");

    static cl_uint items[COUNT];
    cl_uint expected = 0;
    for (cl_uint i = 0; i < COUNT; i++)
        expected += items[i] = i * i % 1009;

    Host host = host_open();
    cl_kernel kernel = host_kernel_from_file(&host, argv[1], "reduce");
    cl_mem input = host_buffer(&host, CL_MEM_READ_ONLY, sizeof items, items);
    cl_uint total = 0;
    for (cl_uint count = COUNT; count > 1;) {
        size_t groups = (count + group - 1) / group;
        cl_mem sums = host_buffer(&host, CL_MEM_READ_WRITE, groups * sizeof total, NULL);
        HOST_SET_ARG(kernel, 0, input);
        HOST_SET_ARG(kernel, 1, count);
        HOST_CHECK(clSetKernelArg(kernel, 2, group * sizeof total, NULL));
        HOST_SET_ARG(kernel, 3, sums);
        host_run(&host, kernel, 1, &(size_t){groups * group}, &group, sums, sizeof total, &total);
        HOST_CHECK(clReleaseMemObject(input));
        input = sums;
        count = groups;
    }

    if (total != expected)
        host_fail("the sum is %u, not %u", total, expected);
    printf("the sum of %d items is right\n", COUNT);

    HOST_CHECK(clReleaseMemObject(input));
    HOST_CHECK(clReleaseKernel(kernel));
    host_close(&host);
}
