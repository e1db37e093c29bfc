//! Which work-items take part in a sub-group function, and which of their undefined values matter.

use crate::harness::*;

/// Runs the statements on eight work-items. They set `result`.
fn results(cl: &Session, statements: &str) -> Vec<i32> {
    let source = format!(
        "#define ACTIVE sub_group_ballot(1).x
        #define MINE (sub_group_broadcast_first(key) == key)
        #define ONCE(statement) do {{ statement; }} while (0)
        int peers(int key) {{ for (;;) if (MINE) return ACTIVE; }}
        bool vote(private int *result) {{ *result = ACTIVE; return true; }}
        kernel void k(global int *out) {{
            int lane = get_sub_group_local_id(), key = lane % 3, result = 0;
            {statements}
            out[lane] = result;
        }}"
    );
    let out = cl.buffer(&[0; 8]);
    assert_eq!(cl.launch(cl.kernel(&source, ""), &[&out], &[8], &[8]), CL_SUCCESS);
    cl.read(out)
}

#[test]
fn code_before_a_break_runs_once_for_each_iteration_and_code_after_the_loop_once() {
    const INSIDE: [&str; 14] = [
        "for (;;) if (MINE) { result = ACTIVE; break; }",
        "while (1) { if (!MINE) continue; result = ACTIVE; break; }",
        "do if (MINE) { result = ACTIVE; break; } while (key >= 0);",
        "for (int i = 0; i < 3; i++) if (key == i) { result = ACTIVE; break; }",
        "for (int i = 0; i < 3; i++) for (int j = 0; j < 2; j++)
            if (key == i && j) { result = ACTIVE; goto done; }
        done:",
        "while (1) {
            if (!MINE) continue;
            for (int i = 0; i < lane; i++) ONCE(key++);
            result = ACTIVE;
            break;
        }",
        "for (;;) if (MINE) { for (int i = 0; i < 2; i++) result = ACTIVE; break; }",
        "result = peers(key);",
        // The way out is conditional in the source, but the condition is known.
        "while (!MINE || !vote(&result));",
        "for (;;) if (MINE && vote(&result)) break;",
        "int stop = 0; for (;;) if (MINE) { result = ACTIVE; for (int i = 0; !stop; i++) if (i >= lane) goto done; } done:",
        "for (;;) if (MINE) { int done = vote(&result); if (done) break; }",
        "for (int i = 0; i < 3; i++) if (key == i) { result = ACTIVE; if (i < 5) break; }",
        "for (;;) if (MINE) { for (int i = 0; i < 2; i++) { vote(&result); if (i) goto done; } } done:",
    ];
    const AFTER: [&str; 5] = [
        "for (;;) if (MINE) break; result = ACTIVE;",
        "while (1) if (MINE) { key = ACTIVE; break; } result = ACTIVE;",
        "for (;;) if (MINE) goto done; done: result = ACTIVE;",
        "do key--; while (key > 0); ONCE(result = ACTIVE);",
        "peers(key); result = ACTIVE;",
    ];
    for setting in [("CACL_OPTIMISE", "1"), ("CACL_OPTIMISE", "0"), ("CACL_DETECT", "arithmetic")] {
        let run = isolated(&[setting], || {
            let cl = Session::new();
            for statements in INSIDE {
                let same_key = [73, 146, 36, 73, 146, 36, 73, 146];
                assert_eq!(results(&cl, statements), same_key, "{statements}");
            }
            for statements in AFTER {
                assert_eq!(results(&cl, statements), [255; 8], "{statements}");
            }
        });
        assert_eq!(run.stderr, "", "{setting:?}");
    }
}

#[test]
fn what_a_shuffle_reads_beyond_the_end_may_be_compared_and_voted_on() {
    for coverage in ["0", "1"] {
        let settings = [("CACL_DETECT", "arithmetic,uninitialised"), ("CACL_COVERAGE", coverage)];
        let run = isolated(&settings, || {
            let cl = Session::new();
            let argmax = "int best = key, at = lane;
                for (int distance = 4; distance; distance /= 2) {
                    int other = sub_group_shuffle_down(best, distance);
                    int place = sub_group_shuffle_down(at, distance);
                    if (other > best || (other == best && place < at)) best = other, at = place;
                }
                result = sub_group_broadcast(at, 0);";
            assert_eq!(results(&cl, argmax), [2; 8]);
            let heads = "result = sub_group_ballot(sub_group_shuffle_up(key, 1) > key).x | 1;";
            assert_eq!(results(&cl, heads), [73; 8]);
            let tails = "uint4 is_last = sub_group_ballot(sub_group_shuffle_down(key, 1) < key);
                result = sub_group_ballot_exclusive_scan(is_last);";
            assert_eq!(results(&cl, tails), [0, 0, 0, 1, 1, 1, 2, 2]);
        });
        assert_eq!(run.stderr, "");
    }
}
