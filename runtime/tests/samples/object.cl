// The source of object-0.1.0.bin, the compiled object that release 0.1.0 wrote for it with
// -cl-std=CL3.0. That release made its SPIR-V with llvm-spirv 15.
typedef struct { char tag; float3 place; global int *count; } Item;

constant int primes[] = {2, 3, 5, 7};
global int calls = 100;

Item renewed(Item item);

__attribute__((overloadable)) int weigh(Item item) { return item.tag * primes[(int)item.place.z]; }

kernel void stored(global int *out) {
    Item item = renewed((Item){2, (float3)(0, 0, 1), &calls});
    out[0] = weigh(item) + atomic_inc(item.count);
}
