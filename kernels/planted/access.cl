// Accesses inside their object that are misaligned, or go against the buffer's flags.

// run: 16/16 ints(32) fresh(16)
kernel void word_from_bytes(global uchar *bytes, global int *out)
{
    int i = get_global_id(0);
    global uchar *at = bytes + 5 * i;
    out[i] = PLANT(*(global int *)at, as_int(vload4(0, at))); // finds: misaligned
}

// run: 16/16 fresh(68)
kernel void vector_store(global int *out)
{
    global int *at = out + 1 + 4 * get_global_id(0);
    PLANT(*(global int4 *)at = (int4)(7), vstore4((int4)(7), 0, at)); // finds: misaligned
}

// run: 16/16 local(40) fresh(16)
kernel void long_in_local_scratch(local long *scratch, global int *out)
{
    local long *after_header = (local long *)((local char *)scratch + PLANT(4, 8));
    after_header[get_local_id(0)] = 1; // finds: misaligned
    out[get_global_id(0)] = 0;
}

// run: 16/16 read_only(16)|ints(16)
kernel void write_to_read_only(global int *data)
{
    data[get_global_id(0)] = 0; // finds: access
}

// run: 16/16 read_only(1)|zeros(1)
kernel void atomic_on_read_only(global int *counter)
{
    atomic_inc(counter); // finds: access
}

// run: 16/16 ints(16) write_only(16)
kernel void accumulate_in_write_only(global int *in, global int *out)
{
    int i = get_global_id(0);
    PLANT(out[i] += in[i], out[i] = in[i]); // finds: access
}
