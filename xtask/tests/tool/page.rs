//! The page of `--html`.

use crate::costs::{GRID, TRANSPOSES};
use crate::sandbox::*;

/// The page's body, which is well-formed XML too.
fn body(page: &str) -> String {
    format!("<body>{}</body>", page.split_once("</style>").unwrap().1)
}

fn text(node: roxmltree::Node<'_, '_>) -> String {
    node.descendants().filter(|it| it.is_text()).filter_map(|it| it.text()).collect()
}

/// The class and the cells of the first row of a listing that has this source text, and the text of
/// the row under it.
fn row(page: &roxmltree::Document<'_>, source: &str) -> (String, Vec<String>, String) {
    let is_source = |it: &roxmltree::Node<'_, '_>| it.attribute("class") == Some("wide code");
    let cell = page.descendants().filter(is_source).find(|it| text(*it).contains(source));
    let row = cell.expect(source).parent().unwrap();
    let next = row.next_sibling_element().map(text).unwrap_or_default();
    (row.attribute("class").unwrap_or("").into(), row.children().map(text).collect(), next)
}

#[test]
fn the_page_has_findings_coverage_and_costs_beside_the_lines_and_keeps_text_as_text() {
    let hostile = "</td></pre><script>alert(\"x\")</script><img src=x> &amp;";
    let buggy = format!(
        "\u{feff}kernel void spill(global float *in, global float *out) {{\r\n\
         \x20 // {hostile} \u{202e}\r\n\
         \x20 if (in[0] < 0)\r\n\
         \x20   out[0] = 1;\r\n\
         \x20 out[65536] = 2;\r\n}}\r\n"
    );
    let failing = format!("printf '\\033[31m%s\\n' '{hostile}'; grid 'a<b>.cl' 32 1 32 1 spill");
    let generated = "printf 'kernel void made(global int *a, global int *b) { b[%d] = a[%d] * %d; }' \
        1 2 3 > \"$OUTSIDE/k\"; grid \"$OUTSIDE/k\" 32 1 32 1 made";
    let manifest = executable("grid", "")
        + &check("fine", "grid transposes.cl 64 64 32 32 naive tiled", "depends = 'grid'")
        + &check("generated", generated, "depends = 'grid'")
        + &check("<i>bad", &failing, "depends = 'grid'");
    let files = [("grid.c", GRID), ("transposes.cl", TRANSPOSES), ("a<b>.cl", &buggy)];
    let (project, outside) = (Sandbox::new(&manifest, &files), Sandbox::empty());
    let variables = [("OUTSIDE", &*outside.text_path(""))];
    project.cacl_with(&variables, &["check", "--html", "out/p.html"]).exits(1).says("out/p.html");

    let body = body(&project.read("out/p.html"));
    let page = roxmltree::Document::parse(&body).unwrap();
    let all = text(page.root());
    for words in ["2 passed, 1 failed", "<i>bad", "a<b>.cl:5", &format!("[31m{hostile}")] {
        assert!(all.contains(words), "{words} is not in:\n{all}");
    }
    assert!(!all.contains(['\x1b', '\u{202e}']));
    for node in page.descendants() {
        assert!(!["script", "img", "i"].contains(&node.tag_name().name()));
        // Each link leads to a row of the page.
        if let Some(link) = node.attribute("href") {
            assert!(page.descendants().any(|it| it.attribute("id") == Some(&link[1..])), "{link}");
        }
    }

    assert_eq!(row(&page, hostile).1[8], "2");
    let (class, cells, _) = row(&page, "in[0] < 0");
    assert_eq!([&class, &cells[0], &cells[1]], ["partial", "32", "1 of 2"]);
    assert_eq!(row(&page, "out[0] = 1").0, "missed");
    assert!(row(&page, "out[65536]").2.starts_with("out-of-bounds write of 4 bytes"));
    let (class, cells, under) = row(&page, "= tile[x][y]");
    assert_eq!(class, "ran");
    let costs = ["4,096", "", "24,576", "100%", "16,384", "4.0", "16,384", "3,968", "13"];
    assert_eq!(cells[..9], costs);
    assert!(under.starts_with("bank-conflicts in kernel tiled"), "{under}");
    assert_eq!(row(&page, "a[2] * 3").1[..3], ["32", "", "96"]);
}

#[test]
fn a_bad_path_for_a_report_is_refused_before_the_run_and_old_reports_stay() {
    let project = Sandbox::new(&check("marks", "touch ran", ""), &[("old", "1"), ("dir/file", "")]);
    let cases = [
        ("dir", 1, "cannot write dir: it is a directory"),
        ("new/", 1, "cannot write new/: it is a directory"),
        ("dir/file/page", 1, "dir/file is not a directory"),
        ("./old", 2, "--stats and --html would both write ./old"),
    ];
    for (path, status, message) in cases {
        let flags = ["--stats", "old", "--html", path];
        project.cacl(&[&["check"], &flags[..]].concat()).exits(status).says(message);
        let run = [&["run"], &flags[..], &["touch", "ran"]].concat();
        project.cacl(&run).exits(status).says(message);
        assert!(project.has("old") && !project.has("ran"));
    }
    project.cacl(&["run", "--stats", "/dev/null", "--html", "/dev/null", "touch", "ran"]).ok();
    assert!(project.has("ran"));
}
