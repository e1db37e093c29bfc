use crate::*;
use std::{os::unix::fs::PermissionsExt, path::PathBuf};

/// A compiler whose clang counts its runs.
struct Counted {
    dir: tempfile::TempDir,
    compiler: Compiler,
}

impl Counted {
    fn new(max_bytes: u64) -> Self {
        let dir = tempfile::tempdir().unwrap();
        let mut compiler = uncached();
        let (script, clang) = (dir.path().join("bin/clang"), &compiler.toolchain.clang);
        let draft = dir.path().join("bin/draft");
        write(&draft, format!("#!/bin/sh\necho >>\"$0.runs\"\nexec {clang:?} \"$@\"\n"));
        fs::set_permissions(&draft, PermissionsExt::from_mode(0o755)).unwrap();
        // Copied by another process, or a test that forks now could keep it open for writing.
        assert!(Command::new("cp").args([&draft, &script]).status().unwrap().success());
        compiler.toolchain.clang = script;
        let directory = dir.path().join("cache");
        compiler.cache = Some(Cache { directory, max_bytes });
        Counted { dir, compiler }
    }

    fn build(&self, source: &str, options: &str) -> Compiled {
        let (options, directory) = (parsed(options), Some(self.dir.path()));
        let request = Request { directory, ..request(source, &options) };
        self.compiler.compile(&request).unwrap()
    }

    fn runs(&self) -> usize {
        fs::read(self.dir.path().join("bin/clang.runs")).unwrap().len()
    }

    fn entries(&self) -> Vec<PathBuf> {
        let list = |dir| fs::read_dir(dir).unwrap().map(|file| file.unwrap().path());
        list(self.dir.path().join("cache")).flat_map(list).collect()
    }
}

#[test]
fn a_hit_needs_the_same_options_and_headers() {
    let counted = Counted::new(1 << 30);
    let value = |options| {
        let source = "#warning kept\n#include \"v.h\"\nconstant int v = V + W;";
        let compiled = counted.build(source, options);
        assert!(compiled.log.contains("kept"));
        let text = validated(&compiled.words);
        let constant = text.lines().find(|line| line.contains("OpConstant")).unwrap();
        (constant.rsplit(' ').next().unwrap().parse().unwrap(), counted.runs())
    };
    write(&counted.dir.path().join("b/v.h"), "#define V 10");
    assert_eq!(value("-Ia -Ib -DW=1"), (11, 1));
    assert_eq!(value("-Ia -Ib -DW=1"), (11, 1));
    assert_eq!(value("-Ia -Ib -DW=2"), (12, 2));
    write(&counted.dir.path().join("b/v.h"), "#define V 20");
    assert_eq!(value("-Ia -Ib -DW=2"), (22, 3));
    write(&counted.dir.path().join("a/v.h"), "#define V 30");
    assert_eq!(value("-Ia -Ib -DW=2"), (32, 4));
}

#[test]
fn sources_that_read_the_clock_are_compiled_each_time() {
    let counted = Counted::new(1 << 30);
    write(&counted.dir.path().join("t.h"), "constant char t[] = __TIME__;");
    for source in ["constant char d[] = __DATE__;", "#include \"t.h\""].repeat(2) {
        counted.build(source, "");
    }
    assert_eq!(counted.runs(), 4);
}

#[test]
fn a_damaged_entry_is_a_miss() {
    let counted = Counted::new(1 << 30);
    let first = counted.build("kernel void k() {}", "");
    let entry = &counted.entries()[0];
    let whole = fs::read(entry).unwrap();
    let mut flipped = whole.clone();
    flipped[whole.len() - 9] ^= 1;
    for damaged in [&flipped, &whole[..whole.len() / 2], &[]] {
        fs::write(entry, damaged).unwrap();
        assert_eq!(counted.build("kernel void k() {}", ""), first);
    }
    assert_eq!(counted.runs(), 4);
}

#[test]
fn old_entries_make_room() {
    let counted = Counted::new(64 * 4096);
    for shard in 0..64 {
        write(&counted.dir.path().join(format!("cache/{shard:02x}/old")), [0; 4096]);
    }
    counted.build("kernel void k() {}", "");
    let entries = counted.entries();
    let old = entries.iter().filter(|path| path.ends_with("old"));
    assert_eq!((old.count(), entries.len()), (63, 64));
}

#[test]
fn threads_share_the_cache_and_one_that_cannot_be_written_does_no_harm() {
    let counted = Counted::new(1 << 30);
    let build = || counted.build("kernel void k() {}", "");
    let results =
        std::thread::scope(|s| [(); 4].map(|()| s.spawn(build)).map(|t| t.join().unwrap()));
    assert_eq!(counted.entries().len(), 1);
    fs::remove_dir_all(counted.dir.path().join("cache")).unwrap();
    write(&counted.dir.path().join("cache"), "a file where the directory should be");
    assert_eq!(results.to_vec(), vec![build(); 4]);
}
