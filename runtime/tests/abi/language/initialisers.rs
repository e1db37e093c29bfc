//! Variables: their initialisers, and types whose size is open, zero or very large.

use super::{CL3, linked_output};

#[test]
fn an_extern_array_needs_no_size() {
    let user = "extern constant int table[]; extern constant int rows[][2];
        kernel void k(global int *out) { out[0] = table[2]; out[1] = table[out[1] + 3] + rows[1][1]; }";
    let owner = "constant int table[] = {1, 2, 3, 4}; constant int rows[][2] = {{1, 2}, {3, 40}};";
    assert_eq!(linked_output(&[user, owner], ""), [3, 44]);
}

#[test]
fn a_flexible_array_member_starts_where_c_puts_it() {
    let source = "typedef struct { char count; int items[]; } List;
        typedef struct { char tag; struct { short none[0]; long also[0]; } gap; char last; } Odd;
        constant Odd odd[2] = {{1, {}, 2}, {3, {}, 4}};
        kernel void k(global int *out) {
            global List *list = (global List *)out;
            list->count = sizeof(List);
            for (int i = 0; i < 2; i++) list->items[i] = 10 + i;
            Odd copy = odd[out[3] + 1];
            out[3] = copy.tag * 10 + copy.last + 100 * ((constant char *)odd)[8];
        }";
    assert_eq!(linked_output(&[source], ""), [4, 10, 11, 234]);
}

#[test]
fn program_scope_initialisers_hold_addresses() {
    let source = "typedef struct Node { int value; global struct Node *next; } Node;
        extern global Node ring_b;
        global Node ring_a = {1, &ring_b}, ring_b = {2, &ring_a};
        static global Node own = {3, &own};
        global int numbers[4] = {10, 20, 30, 40};
        global struct { char pad; global int *inside; int *generic_one; ulong as_number; } mixed =
            {0, &numbers[1], numbers + 2, (ulong)&numbers[3]};
        constant char *constant words[] = {\"ab\", \"cde\" + 1, 0};
        kernel void k(global int *out) {
            out[0] = ring_a.next->value * 100 + ring_a.next->next->value * 10 + own.next->next->value;
            out[1] = *mixed.inside + *mixed.generic_one + *(global int *)mixed.as_number;
            out[2] = words[out[2] + 1][1] + (words[2] == 0);
        }";
    assert_eq!(linked_output(&[source], CL3), [213, 90, i32::from(b'f')]);
}

#[test]
fn private_initialisers_hold_addresses() {
    let source = "constant short data[] = {1, 2, 3, 4, 5, 6};
        kernel void k(global int *out) {
            local int t[2], u[2];
            local int *both[] = {t, &u[1]};
            struct { int n; local char *bytes; ulong address; } views = {7, (local char *)u + 4, (ulong)t};
            constant int *pairs[] = {(constant int *)data, (constant int *)(data + 4)};
            for (int i = 0; i < 2; i++) *both[i] = 5 + i;
            out[0] = t[0] * 10 + u[1];
            out[1] = views.n * 100 + *views.bytes * 10 + *(local int *)views.address;
            out[2] = ((constant short *)pairs[out[2] + 1])[1];
        }";
    assert_eq!(linked_output(&[source], ""), [56, 765, 6]);
}

#[test]
fn a_private_initialiser_may_hold_an_address_beside_large_constant_arrays() {
    let source = "typedef union { short half_word; int word; } Cell;
        typedef struct { Cell grid[5][7]; int row[40]; int *links[2]; } Graph;
        kernel void k(global int *out) {
            int own = 4;
            Graph graph = {{{{9}}}, {1, 2, 3, 4, 5, 6, 7, 8, 9}, {&own}};
            out[1] = graph.grid[0][out[0]].half_word * 10 + graph.row[out[0] + 6];
            out[0] = *graph.links[out[0]];
        }";
    assert_eq!(linked_output(&[source], ""), [4, 97]);
}

#[test]
fn a_table_may_be_longer_than_an_instruction() {
    let numbers: String = (0..70_000).map(|n| format!("{},", 3 * n + 1)).collect();
    let source = format!(
        "constant uint t[70000] = {{{numbers}}};
        constant struct {{ char first; uint rest[140000]; short last; }} s = {{1, {{{numbers}}}, 2}};
        kernel void k(global int *out) {{
            out[0] = t[out[0] + 65531]; out[1] = t[65532]; out[2] = t[out[2] + 69999];
            out[3] = s.rest[out[3] + 69999] + s.rest[139999] + s.last;
        }}"
    );
    assert_eq!(linked_output(&[&source], ""), [196_594, 196_597, 209_998, 210_000]);
}

#[test]
fn arrays_and_unions_start_as_all_zeros() {
    let source = "kernel void k(global int *out) {
        for (int round = 0; round < 2; round++) {
            int small[5] = {0}, large[1000] = {0};
            char odd[2001] = {0}, filled[64] = {[0 ... 63] = 7};
            out[round] = small[out[2] + 4] + large[out[2] + 999] + odd[out[2] + 2000] + filled[out[2] + 63];
            small[4] = large[999] = odd[2000] = filled[63] = 1;
        }
    }";
    assert_eq!(linked_output(&[source], ""), [7, 7, 0]);
}

#[test]
fn floating_point_constants_keep_every_bit() {
    let source = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        constant float f[] = {0.1f, -0x1p-149f, FLT_MAX, -INFINITY, __builtin_nanf(\"5\"), __builtin_nansf(\"5\")};
        constant half h[] = {0.1h, -HALF_MAX, 0x1p-24h, INFINITY};
        constant double d = 1.0 / 3;
        kernel void k(global int *out) {
            for (int i = 0; i < 6; i++) out[i] = as_int(f[i]);
            for (int i = 0; i < 4; i++) out[6 + i] = as_ushort(h[i]);
            vstore2(as_int2(d), 5, out);
        }";
    let floats = [0x3dcc_cccd, 0x8000_0001, 0x7f7f_ffff, 0xff80_0000, 0x7fc0_0005, 0x7f80_0005];
    let others = [0x2e66, 0xfbff, 1, 0x7c00, 0x5555_5555, 0x3fd5_5555];
    assert_eq!(
        linked_output::<12>(&[source], "").map(|it| it as u32)[..],
        [floats, others].concat()
    );
}

#[test]
fn nan_is_a_constant_expression() {
    let source = "constant float special[] = {NAN, INFINITY};
        kernel void k(global int *out) { out[1] = as_int(special[out[0]]); out[0] = __builtin_scalbnf(3, 2); }";
    assert_eq!(linked_output(&[source], ""), [12, i32::MAX]);
}
