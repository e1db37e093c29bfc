//! A time-out says where the work-items of the running kernel are, and what they are doing.

use crate::sandbox::*;

const KERNELS: &str = "\
kernel void spin(global int *flag) {
  if (get_global_id(0) < 4)
    while (atomic_add(flag, 0) == 0) {}
}
kernel void count(global int *out) {
  uint x = get_global_id(0);
  for (ulong i = 0; i < 1ul << 60; i++) x = x * x + 1;
  out[get_global_id(0)] = x;
}
kernel void count_alone(global int *out) {
  uint x = get_global_id(0);
  if (x < 2) for (ulong i = 0; i < 1ul << 60; i++) x = x * x + 1;
  out[get_global_id(0)] = x;
}
";

/// A first run fills the compiler's cache, so that the time limit is spent in the kernel.
fn project(more: &str) -> Sandbox {
    let files = [("launch.c", LAUNCH), ("k.cl", KERNELS)];
    let project = Sandbox::new(&(executable("launch", "") + more), &files);
    project.cacl(&["run", "--", "launch", "k.cl", "absent"]).exits(3);
    project
}

#[test]
fn a_spin_is_shown_at_its_line_in_every_report() {
    let project = project(&check("c", "launch k.cl spin", "depends = 'launch'\ntimeout = 3"));
    let run = project.cacl(&["check", "--json", "r.json", "--junit", "r.xml"]).exits(1);
    assert_eq!(run.results(), ["TIMEOUT c"]);
    let words = "in kernel `spin`, 4 work-items kept spinning here, waiting for another work-item";
    run.says("k.cl:3:").says(words).says("while (atomic_add").never_says("first =");
    assert!(project.read("r.xml").contains(words));
    let check = &project.json("r.json")["checks"][0];
    let place = &check["stalls"][0]["place"];
    assert_eq!((&check["status"], &place["line"]), (&"timed-out".into(), &3.into()));
    assert_eq!(place["file"], project.text_path("k.cl"));
}

#[test]
fn a_long_loop_that_few_work_items_run_is_stopped_too() {
    let run = project("").cacl(&["run", "--timeout", "3", "--", "launch", "k.cl", "count_alone"]);
    run.exits(1).says("k.cl:12:").says("2 work-items kept making progress").never_says("spinning");
}

#[test]
fn a_long_loop_is_told_from_a_spin() {
    let run = project("").cacl(&["run", "--timeout", "3", "--", "launch", "k.cl", "count"]);
    let run = run.exits(1).says("timed out after 3 s while running kernel `count`");
    run.says("k.cl:7:").says("16 work-items kept making progress").never_says("spinning");
}
