//! `--schedule`: a seed makes a missing barrier and unset memory give wrong answers.

use crate::sandbox::*;

/// The first work-item sums what all 16 have stored, so the answer is 136.
const SUM: &str = "\
kernel void sum(global int *out) {
  local int tile[16];
  tile[get_local_id(0)] = get_local_id(0) + 1;
#ifdef BARRIER
  barrier(CLK_LOCAL_MEM_FENCE);
#endif
  if (get_local_id(0) == 0)
    for (int i = 0; i < 16; i++) out[0] += tile[i];
}
";

#[test]
fn a_missing_barrier_gives_a_wrong_answer_that_the_seed_repeats() {
    let project = Sandbox::new(&executable("launch", ""), &[("launch.c", LAUNCH), ("k.cl", SUM)]);
    // The answers without the barrier, and with it.
    let answers = |flags: &[&str]| {
        let command = ["--", "launch", "k.cl", "sum", "", "-DBARRIER"];
        let args = [&["run", "--device", r#"{"sub-group-size": 2}"#], flags, &command].concat();
        let printed = project.cacl(&args).ok().stdout;
        let values = printed.lines().filter_map(|line| line.strip_prefix("first = ")?.parse().ok());
        <[i32; 2]>::try_from(values.collect::<Vec<_>>()).unwrap()
    };
    assert_eq!(answers(&[]), [136, 136]);
    let seeded = ["1", "2", "3"].map(|seed| answers(&["--schedule", seed]));
    assert!(seeded.iter().any(|[bug, _]| *bug != 136), "{seeded:?}");
    assert!(seeded.iter().all(|[_, twin]| *twin == 136), "{seeded:?}");
    assert_eq!(["1", "2", "3"].map(|seed| answers(&["--schedule", seed])), seeded);
}

#[test]
fn the_seed_comes_from_the_flag_then_the_variable_then_the_manifest() {
    let project = Sandbox::new(&check("c", "echo seed $CACL_SCHEDULE; false", "schedule = 1"), &[]);
    let variable = [("CACL_SCHEDULE", "2")];
    project.cacl(&["check"]).exits(1).says("| seed 1");
    project.cacl_with(&variable, &["check"]).exits(1).says("| seed 2");
    let run = project.cacl_with(&variable, &["check", "--schedule", "3"]);
    run.exits(1).says("| seed 3").says("--schedule 3 c");
    project.cacl(&["env", "--schedule", "4"]).ok().says("export CACL_SCHEDULE=4");
    project.cacl(&["check", "--schedule", "x"]).exits(2).says("`x` is not a whole number");
}
