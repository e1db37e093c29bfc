//! What new memory holds under `CACL_SCHEDULE`.

use crate::harness::*;

#[test]
fn new_memory_holds_garbage_that_depends_only_on_the_seed() {
    let contents = |seed| {
        let run = isolated(&[("CACL_SCHEDULE", seed)], || {
            let cl = Session::new();
            for _ in 0..2 {
                println!("new {:?}", cl.read::<u64>(cl.allocate(0, 16).unwrap()));
            }
            let svm = cl!(clSVMAlloc(cl.context, CL_MEM_SVM_FINE_GRAIN_BUFFER, 16, 0));
            // SAFETY: the host may read fine-grained memory.
            println!("new {:?}", unsafe { *svm.cast::<[u64; 2]>() });
            assert_eq!(cl.read::<i32>(cl.buffer(&[5, 6])), [5, 6]);
        });
        let lines = run.stdout.lines().filter_map(|line| Some(line.split_once("new [")?.1));
        lines.map(String::from).collect::<Vec<_>>()
    };
    let [plain, one, again, two] = ["", "1", "1", "2"].map(contents);
    assert_eq!(plain, ["0, 0]"; 3]);
    assert_eq!(one, again);
    let distinct = std::collections::BTreeSet::from_iter([plain, one, two].concat());
    assert_eq!(distinct.len(), 7, "{distinct:?}");
}
