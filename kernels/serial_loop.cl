// One work-item hashes a whole buffer, while the rest of its group has nothing to do.
kernel void serial_loop(global const uint *items, int count, global uint *result)
{
    if (get_global_id(0) != 0)
        return;
    uint hash = 0;
    for (int i = 0; i < count; i++)
        hash = (hash ^ items[i]) * 16777619;
    *result = hash;
}
