//! What `-g` adds to a module. The debugger's own tests read the variables in it.

use crate::*;
use cacl_protocol::debug::DebugInfo;

#[test]
fn it_adds_only_strings_however_much_it_describes() {
    let members: String = (0..6000).map(|number| format!("int größe_{number};")).collect();
    let source = format!(
        "struct Large {{ {members} }};
         static float twice(float x) {{ again: {{ float y = x * 2; return y; }} }}
         kernel void k(global struct Large *all, global float *x) {{
             local int count;
             for (int i = 0; i < 4; i++) x[i] = twice(x[i]) + all->größe_5999 + count;
         }}"
    );
    for standard in ["-cl-std=CL1.2", "-cl-std=CLC++"] {
        let [plain, described] = ["", "-g"]
            .map(|flag| validated(&build(&source, &format!("{standard} {flag}")).unwrap().words));
        let is_added = |line: &&str| line.contains("OpString \"cacl.debug.");
        let code = |text: &str| {
            let lines = text.lines().filter(|line| !line.starts_with(';') && !is_added(line));
            Vec::from_iter(lines.map(|line| line.trim().to_owned()))
        };
        assert_eq!(code(&plain), code(&described));
        assert!(!plain.lines().any(|line| is_added(&line)));

        let texts = described.lines().filter(is_added).map(|line| {
            line.split_once('"').unwrap().1.strip_suffix('"').unwrap().replace("\\\"", "\"")
        });
        let texts: Vec<_> = texts.collect();
        assert!(texts.len() > 1);
        let info = DebugInfo::from_strings(texts.iter().map(String::as_str)).unwrap();
        let mut names =
            Vec::from_iter(info.scopes.iter().flat_map(|it| &it.variables).map(|it| &it.name));
        names.sort();
        assert_eq!(names, ["all", "count", "i", "x", "x", "y"]);
    }
}
