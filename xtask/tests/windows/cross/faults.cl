kernel void sound(global int *x) {
    x[get_global_id(0)] = 7;
    if (get_global_id(0) == 15)
        printf("kernel says %d\n", (int)get_global_id(0));
}

kernel void race(global int *x) {
    x[0] = get_global_id(0);
}

kernel void spin(volatile global int *x) {
    while (x[0] == 0) {}
}
