use crate::*;
use std::path::PathBuf;

#[test]
fn every_compile_option_of_the_specification_reaches_a_build() {
    let all = "-D A -I . -cl-single-precision-constant -cl-denorms-are-zero \
        -cl-fp32-correctly-rounded-divide-sqrt -cl-opt-disable -cl-strict-aliasing \
        -cl-uniform-work-group-size -cl-no-subgroup-ifp -cl-mad-enable -cl-no-signed-zeros \
        -cl-unsafe-math-optimizations -cl-finite-math-only -cl-fast-relaxed-math -Werror \
        -cl-std=CL3.0 -cl-kernel-arg-info -g -cl-nv-verbose";
    let options = parsed(all);
    assert!(options.kernel_arg_info && options.uniform_work_groups());
    validated(&build("kernel void k(global float *x) { *x /= 3.0; }", all).unwrap().words);
    assert!(parsed("").uniform_work_groups() && !parsed("-cl-std=CL2.0").uniform_work_groups());
}

#[test]
fn include_paths_stay_whole() {
    let options = parsed(r#"-I "a b" -I"c d" -I 'e f' -Ig\ h -I C:\x\y -Iit's"#);
    let expected = ["a b", "c d", "e f", "g h", r"C:\x\y", "it's"];
    assert_eq!(options.include_dirs, expected.map(PathBuf::from));
    let words = Options::from_words(&["-I my dir", "-D A=1"], Stage::Compile);
    assert_eq!(words, Ok(parsed("-I \"my dir\" -DA=1")));
}

#[test]
fn invalid_options_are_named() {
    for (text, stage, part) in [
        ("-cl-mad", Stage::Compile, "`-cl-mad`"),
        ("-cl-std=CL9", Stage::Compile, "CL3.0"),
        ("-D", Stage::Compile, "needs a value"),
        ("-D -w", Stage::Compile, "macro name"),
        ("-I \"open", Stage::Compile, "never closed"),
        ("-create-library", Stage::Compile, "compile option"),
        ("-DA", Stage::Link, "link option"),
        ("-enable-link-options", Stage::Link, "-create-library"),
    ] {
        let why = Options::parse(text, stage).unwrap_err().0;
        assert!(why.contains(part), "{text}: {why}");
    }
    let link = "-create-library -enable-link-options -cl-fast-relaxed-math -cl-no-subgroup-ifp";
    assert!(Options::parse(link, Stage::Link).unwrap().create_library);
}

#[test]
fn quoted_words_read_as_the_words_themselves() {
    let pieces = [
        "-D", "-I", "-U", "-W", "-cl-std=", "CL1.2", "a", "é", " ", "\"", "'", "=", "\n", "\\x",
        "-",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    let mut accepted = 0;
    for _ in 0..20_000 {
        let count = random.usize(..4);
        let mut word = || -> String {
            let length = random.usize(1..4);
            (0..length).map(|_| random.choice(pieces).unwrap()).collect()
        };
        let words: Vec<String> = (0..count).map(|_| word()).collect();
        let quote = |word: &String| format!("\"{}\" ", word.replace('"', "\\\""));
        let quoted: String = words.iter().map(quote).collect();
        let options = Options::parse(&quoted, Stage::Compile);
        assert_eq!(options, Options::from_words(&words, Stage::Compile), "{quoted}");
        accepted += usize::from(count > 0 && options.is_ok());
        if let Err(why) = Options::parse(&words.join(" "), Stage::Compile) {
            assert!(!why.0.is_empty());
        }
    }
    assert!(accepted > 500, "{accepted}");
}
