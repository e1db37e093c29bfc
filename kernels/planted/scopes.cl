// Races that turn on the scope of an atomic, on a fence's flags, or on which release was acquired.
// options: -cl-std=CL3.0

#define GROUP memory_scope_work_group
#define DEVICE memory_scope_device

// run: 2/1 zeros(1) zeros(1) zeros(1)
kernel void release_within_the_group(global int *data, global atomic_int *ready, global int *out)
{
    if (get_group_id(0) == 0) {
        *data = 1; // finds: race
        atomic_store_explicit(ready, 1, memory_order_release, PLANT(GROUP, DEVICE));
    } else if (atomic_load_explicit(ready, memory_order_acquire, DEVICE)) {
        *out = *data; // finds: race
    }
}

// run: 4/1 zeros(4) zeros(1) zeros(1)
kernel void acquire_fence_within_the_group(global int *parts, global atomic_int *done, global int *out)
{
    parts[get_group_id(0)] = 1; // finds: race
    if (atomic_fetch_add_explicit(done, 1, memory_order_release, DEVICE) == 3) {
        atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acquire, PLANT(GROUP, DEVICE));
        *out = parts[0] + parts[1] + parts[2] + parts[3]; // finds: race
    }
}

// run: 32/16|32/32 zeros(1)
kernel void counter_within_the_group(global atomic_int *count)
{
    atomic_fetch_add_explicit(count, 1, memory_order_relaxed, GROUP); // finds: race
}

// run: 4/1 zeros(4) zeros(1) zeros(1)
kernel void local_fence_for_global_memory(global int *parts, global int *done, global int *out)
{
    parts[get_group_id(0)] = 1; // finds: race
    mem_fence(PLANT(CLK_LOCAL_MEM_FENCE, CLK_GLOBAL_MEM_FENCE));
    if (atomic_inc(done) == 3)
        *out = parts[0] + parts[1] + parts[2] + parts[3]; // finds: race
}

// run: 3/1 zeros(2) zeros(2) zeros(1)
kernel void acquire_of_another_flag(global int *data, global atomic_int *ready, global int *out)
{
    int id = get_group_id(0);
    if (id < 2) {
        data[id] = 1; // finds: race
        atomic_store_explicit(&ready[id], 1, memory_order_release, DEVICE);
    } else if (atomic_load_explicit(&ready[1], memory_order_acquire, DEVICE)) {
        *out = data[PLANT(0, 1)]; // finds: race
    }
}

// In the twin the second work-item passes on what it acquired from the first.
// run: 3/1 zeros(1) zeros(2) zeros(1)
kernel void broken_chain_of_releases(global int *data, global atomic_int *ready, global int *out)
{
    int id = get_group_id(0);
    if (id == 0) {
        *data = 1; // finds: race
        atomic_store_explicit(&ready[0], 1, memory_order_release, DEVICE);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id == 1 && atomic_load_explicit(&ready[0], PLANT(memory_order_relaxed, memory_order_acquire), DEVICE))
        atomic_store_explicit(&ready[1], 1, memory_order_release, DEVICE);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id == 2 && atomic_load_explicit(&ready[1], memory_order_acquire, DEVICE))
        *out = *data; // finds: race
}

// run: 4096/64 zeros(1) zeros(1)
kernel void lock_that_is_not_acquired(global int *total, global atomic_int *lock)
{
    for (bool is_done = false; !is_done;) {
        if (atomic_exchange_explicit(lock, 1, PLANT(memory_order_relaxed, memory_order_acquire), DEVICE) == 0) {
            *total += 1; // finds: race
            atomic_store_explicit(lock, 0, memory_order_release, DEVICE);
            is_done = true;
        }
    }
}

// The twin's exchange always fails, so it only reads.
// run: 16/16 zeros(1) fresh(16)
kernel void exchange_beside_a_read(global int *word, global int *out)
{
    out[get_global_id(0)] = *word; // finds: race
    atomic_cmpxchg(word, PLANT(0, 7), 1); // finds: race
}

// The first group publishes with a fence. Each of the next cases then fails to acquire.
void publish(global int *data, global atomic_int *ready)
{
    if (get_global_id(0) == 0) {
        *data = 1;
        atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_release, DEVICE);
        atomic_store_explicit(ready, 1, memory_order_relaxed, DEVICE);
    }
}

// run: 2/1 zeros(1) zeros(1) zeros(1)
kernel void release_fence_with_no_acquire(global int *data, global atomic_int *ready, global int *out)
{
    publish(data, ready);
    if (get_group_id(0) == 1 && atomic_load_explicit(ready, memory_order_relaxed, DEVICE)) {
        atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, PLANT(memory_order_relaxed, memory_order_acquire), DEVICE);
        *out = *data; // finds: race
    }
}

// run: 2/1 zeros(1) zeros(1) zeros(1)
kernel void acquire_fence_for_local_memory(global int *data, global atomic_int *ready, global int *out)
{
    publish(data, ready);
    if (get_group_id(0) == 1 && atomic_load_explicit(ready, memory_order_relaxed, DEVICE)) {
        atomic_work_item_fence(PLANT(CLK_LOCAL_MEM_FENCE, CLK_GLOBAL_MEM_FENCE), memory_order_acquire, DEVICE);
        *out = *data; // finds: race
    }
}

// run: 4/2 zeros(1) zeros(1) zeros(1)
kernel void barrier_in_place_of_an_acquire(global int *data, global atomic_int *ready, global int *out)
{
    publish(data, ready);
    if (get_global_id(0) == 2)
        while (!atomic_load_explicit(ready, memory_order_relaxed, DEVICE)) {}
    work_group_barrier(CLK_GLOBAL_MEM_FENCE, PLANT(GROUP, DEVICE));
    if (get_global_id(0) == 3)
        *out = *data; // finds: race
}

// run: 4/2 zeros(1) zeros(1) zeros(1)
kernel void barrier_in_place_of_a_release(global int *data, global atomic_int *ready, global int *out)
{
    if (get_global_id(0) == 1)
        *data = 1; // finds: race
    work_group_barrier(CLK_GLOBAL_MEM_FENCE, PLANT(GROUP, DEVICE));
    if (get_global_id(0) == 0)
        atomic_store_explicit(ready, 1, memory_order_relaxed, DEVICE);
    if (get_global_id(0) == 2 && atomic_load_explicit(ready, memory_order_acquire, DEVICE))
        *out = *data; // finds: race
}

// run: 64/64 zeros(1)
kernel void counter_within_the_sub_group(global atomic_int *count)
{
    atomic_fetch_add_explicit(count, 1, memory_order_relaxed, PLANT(memory_scope_sub_group, GROUP)); // finds: race
}

// run: 64/64 zeros(64) zeros(64)
kernel void barrier_within_the_sub_group(global int *data, global int *out)
{
    int i = get_global_id(0);
    data[i] = i; // finds: race
    work_group_barrier(CLK_GLOBAL_MEM_FENCE, memory_scope_sub_group);
    out[i] = data[i ^ PLANT(32, 1)]; // finds: race
}
