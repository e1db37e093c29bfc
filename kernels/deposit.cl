// Adds each particle's charge to the grid cell that holds it.
kernel void deposit(global const float2 *positions, global const uint *charges, int side,
                    global uint *grid)
{
    size_t i = get_global_id(0);
    int2 cell = convert_int2(positions[i] * (float)side);
    atomic_add(&grid[cell.y * side + cell.x], charges[i]);
}
