// Adds two vectors with a kernel that is embedded in this program.

#include "host.h"
#include "vector_add.spv.h"

#include <stdio.h>

enum { COUNT = 10007 };

int main(void)
{
    static cl_float a[COUNT], b[COUNT], sum[COUNT];
    for (int i = 0; i < COUNT; i++) {
        a[i] = 0.5f * i;
        b[i] = i % 97 - 40;
    }

    Host host = host_open();
    cl_kernel kernel = host_kernel_from_spirv(&host, vector_add_spv, vector_add_spv_size, "vector_add");
    cl_mem buffers[] = {
        host_buffer(&host, CL_MEM_READ_ONLY, sizeof a, a),
        host_buffer(&host, CL_MEM_READ_ONLY, sizeof b, b),
        host_buffer(&host, CL_MEM_WRITE_ONLY, sizeof sum, NULL),
    };
    for (cl_uint i = 0; i < 3; i++)
        HOST_SET_ARG(kernel, i, buffers[i]);
    host_run(&host, kernel, 1, &(size_t){COUNT}, NULL, buffers[2], sizeof sum, sum);

    for (int i = 0; i < COUNT; i++)
        if (sum[i] != a[i] + b[i])
            host_fail("sum[%d] is %g, not %g", i, sum[i], a[i] + b[i]);
    printf("%d sums are right\n", COUNT);

    for (int i = 0; i < 3; i++)
        HOST_CHECK(clReleaseMemObject(buffers[i]));
    HOST_CHECK(clReleaseKernel(kernel));
    host_close(&host);
}
