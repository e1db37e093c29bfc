// Integrates a planar orbit in double precision, and gives its final radius.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

kernel void orbit(global const double *speed, int steps, global double *radius)
{
    const double dt = 0.01;
    double x = 1.0, y = 0.0, vx = 0.0, vy = speed[get_global_id(0)];
    for (int i = 0; i < steps; i++) {
        double r2 = x * x + y * y;
        double pull = dt / (r2 * sqrt(r2));
        vx -= x * pull;
        vy -= y * pull;
        x += vx * dt;
        y += vy * dt;
    }
    radius[get_global_id(0)] = hypot(x, y);
}
