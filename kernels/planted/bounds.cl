// Accesses outside their object.

// run: 64/16 ints(60) fresh(60) 60
kernel void rounded_up_range(global int *in, global int *out, int n)
{
    int i = get_global_id(0);
    if (PLANT(i <= n, i < n))
        out[i] = i; // finds: out-of-bounds
}

// run: 64/16 ints(64) fresh(64)
kernel void left_neighbour(global int *in, global int *out)
{
    int i = get_global_id(0);
    out[i] = in[PLANT(i - 1, max(i - 1, 0))]; // finds: out-of-bounds
}

// run: 8x4/4x4 fresh(32) 8 4
kernel void swapped_pitch(global int *out, int width, int height)
{
    int x = get_global_id(0), y = get_global_id(1);
    out[PLANT(x * width + y, y * width + x)] = x + y; // finds: out-of-bounds
}

// run: 16/16 ints(48) fresh(16)
kernel void vector_load_at_the_end(global int *triples, global int *out)
{
    int i = get_global_id(0);
    int3 v = PLANT(vload4(0, triples + 3 * i).xyz, vload3(i, triples)); // finds: out-of-bounds
    out[i] = v.x + v.y + v.z;
}

// run: 64/16 ints(64) zeros(16)
kernel void atomic_bin(global int *in, global int *bins)
{
    int value = in[get_global_id(0)];
    atomic_inc(&bins[PLANT(value / 3, value / 4)]); // finds: out-of-bounds
}

// run: 64/16 part(32)|part(64)
kernel void past_a_sub_buffer(global int *out)
{
    out[get_global_id(0)] = 1; // finds: out-of-bounds
}

// run: 16/16 ints(16) ints(8)|ints(16) fresh(16)
kernel void pointer_chosen_at_run_time(global int *even, global int *odd, global int *out)
{
    int i = get_global_id(0);
    global int *from = i % 2 ? odd : even;
    out[i] = from[i]; // finds: out-of-bounds
}

// run: 16/16 read_only(4) fresh(16)
kernel void constant_argument(constant int *taps, global int *out)
{
    int sum = 0;
    for (int k = 0; PLANT(k <= 4, k < 4); k++)
        sum += taps[k]; // finds: out-of-bounds
    out[get_global_id(0)] = sum;
}

constant int days[12] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};

// run: 12/12 fresh(12)
kernel void constant_table(global int *out)
{
    int month = get_global_id(0) + 1;
    out[month - 1] = days[PLANT(month, month - 1)]; // finds: out-of-bounds
}

// run: 32/16 fresh(32)
kernel void global_id_in_local_array(global int *out)
{
    local int tile[16];
    tile[PLANT(get_global_id(0), get_local_id(0))] = 1; // finds: out-of-bounds
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = tile[15 - get_local_id(0)];
}

// run: 32/16 local(4)|local(16) fresh(32)
kernel void local_size_in_elements(local int *scratch, global int *out)
{
    scratch[get_local_id(0)] = 1; // finds: out-of-bounds
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = scratch[0];
}

// run: 16/16 ints(16) fresh(16)
kernel void private_array(global int *in, global int *out)
{
    int i = get_global_id(0), counts[8] = {0};
    counts[PLANT(in[i] % 9, in[i] % 8)] = i; // finds: out-of-bounds
    out[i] = counts[i % 8];
}

void clear(int *items, int count)
{
    for (int k = 0; k < count; k++)
        items[k] = 0; // finds: out-of-bounds
}

// run: 16/16 fresh(16)
kernel void private_array_in_a_callee(global int *out)
{
    int window[5];
    clear(window, PLANT(sizeof window, 5));
    out[get_global_id(0)] = window[get_global_id(0) % 5];
}

// run: 32/16 ints(24)|ints(32) fresh(32)
kernel void asynchronous_copy(global const int *in, global int *out)
{
    local int tile[16];
    global const int *from = in + 16 * get_group_id(0);
    event_t done = async_work_group_copy(tile, from, 16, 0); // finds: out-of-bounds
    wait_group_events(1, &done);
    out[get_global_id(0)] = tile[get_local_id(0)];
}

// run: 8x8/4x4 image(8) fresh(64)
kernel void image_read(read_only image2d_t in, global float *out)
{
    int x = get_global_id(0), y = get_global_id(1);
    float4 right = read_imagef(in, (int2)(PLANT(x + 1, min(x + 1, 7)), y)); // finds: out-of-bounds
    out[y * 8 + x] = right.x;
}

// run: 8x8/4x4 fresh_image(6)
kernel void image_write(write_only image2d_t out)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    if (PLANT(any, all)(at < get_image_dim(out)))
        write_imagef(out, at, (float4)(1.0f)); // finds: out-of-bounds
}

typedef struct {
    int weights[4];
    int count;
    int items[1];
} Record;

// The twin also runs past a last member of one element, as is done for a flexible array.
// run: 8/8 ints(16) fresh(8)
kernel void index_into_the_next_member(global Record *record, global int *out)
{
    int i = get_global_id(0);
    out[i] = record->weights[i % PLANT(5, 4)] + record->items[i]; // finds: out-of-bounds
}

// run: 4x4/4x4 fresh(16)
kernel void index_into_the_next_row(global int *out)
{
    local int tile[5][4];
    int x = get_local_id(0), y = get_local_id(1);
    tile[y][PLANT(x + 1, x)] = x; // finds: out-of-bounds
    out[y * 4 + x] = x;
}

// The twin takes an address just past the row, and walks the rows with a pointer.
// run: 4/4 ints(4) fresh(4)
kernel void index_past_the_first_row(global int *in, global int *out)
{
    int grid[2][3] = {{1, 2, 3}, {4, 5, 6}}, i = get_global_id(0), n = in[i];
    int *end = &grid[0][n], *flat = &grid[0][0];
    out[i] = PLANT(grid[0][n], flat[n]) + (end - flat); // finds: out-of-bounds
}
