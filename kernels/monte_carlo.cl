// Counts random points inside a quarter circle, with a generator per work-item.
static uint next_random(ulong *state)
{
    *state = *state * 6364136223846793005UL + 1442695040888963407UL;
    return (uint)(*state >> 49);
}

kernel void monte_carlo(int samples, global uint *hits)
{
    ulong state = get_global_id(0);
    uint inside = 0;
    for (int i = 0; i < samples; i++) {
        uint x = next_random(&state), y = next_random(&state);
        if (x * x + y * y < 1u << 30)
            inside++;
    }
    hits[get_global_id(0)] = inside;
}
