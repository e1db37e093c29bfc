// For each key, the first position in a sorted table whose value is no less.
kernel void binary_search(global const uint *table, uint count, global const uint *keys,
                          global uint *positions)
{
    uint key = keys[get_global_id(0)];
    uint low = 0, high = count;
    while (low < high) {
        uint middle = low + (high - low) / 2;
        if (table[middle] < key)
            low = middle + 1;
        else
            high = middle;
    }
    positions[get_global_id(0)] = low;
}
