use proptest::prelude::*;

use super::*;

fn read(text: &str) -> Package {
    parse_markdown(&to_text(text.as_bytes()).unwrap(), "folder").unwrap()
}

#[test]
fn front_matter_is_read_as_people_write_it() {
    for (text, name, description) in [
        (
            "---\nname: 报价单\ndescription: 询价时使用: 生成报价\n---\n",
            "报价单",
            "询价时使用: 生成报价",
        ),
        ("---\nname: a\ndescription_zh: 中文\n---\nx", "a", "中文"),
        ("---\nname: a\ndescription: \"Say \"hi\" now\"\n---\nx", "a", "Say \"hi\" now"),
        ("---\nmetadata: {\"a\": 1\nname: a\ndescription: b\n---\nx", "a", "b"),
        ("---\nname: a\ndescription: one\ntwo three\nversion: 1\n---\nx", "a", "one two three"),
        ("---\nname: a\ndescription: b\nmetadata: some text\n---\nx", "a", "b"),
        ("\u{200B}---\n\u{200B}name: a\u{2060}\ndescription:\u{A0}b\n---\u{200B}\nx", "a", "b"),
        ("\u{FEFF}---\r\nname: a\r\ndescription: b\r\n---\r\nx", "a", "b"),
        ("---\nname: a\ndescription: >\n\tone\n\ttwo\n---\nx", "a", "one two"),
        ("---\nname: old\nname: a\ndescription: b\n---\nx", "a", "b"),
        ("---\nName：a\nDescription：b\n---\nx", "a", "b"),
        ("---\nname: 007\ndescription: [draft] no\n---\nx", "007", "[draft] no"),
        ("---\nname: a\ndescription: `b` c\n\n# Title\n\nProse here\n\n---\nmore", "a", "`b` c"),
        ("preamble\n\n---\nname: a\ndescription: b\n---\nx", "a", "b"),
        (
            "# Title\n\nDoes things.\n\n---\n\nNote: more\n\n---\n",
            "folder",
            "Title Does things. Note: more",
        ),
    ] {
        let manifest = read(text).manifest;
        assert_eq!((&*manifest.name, &*manifest.description), (name, description), "{text:?}");
    }
}

#[test]
fn the_body_follows_the_front_matter_and_may_be_empty() {
    assert_eq!(body("---\nname: a\n---\n"), "");
    assert_eq!(
        body("---\nname: a\n\n# Title\n\nSome prose\n---\nEnd"),
        "# Title\n\nSome prose\n---\nEnd"
    );
}

#[test]
fn optional_fields_have_several_spellings() {
    let manifest = read("---\nversion: 1.10\ntrigger: 周报, weekly report\nallowed-tools: Bash(git diff *), Read Grep\n---\nx").manifest;
    assert_eq!(manifest.version.unwrap(), "1.10");
    assert_eq!(manifest.keywords, ["周报", "weekly report"]);
    assert_eq!(manifest.allowed_tools.unwrap(), ["Bash(git diff *)", "Read", "Grep"]);
    assert_eq!(read("---\ntriggers: [报价，询价]\n---\nx").manifest.keywords, ["报价", "询价"]);
}

#[test]
fn a_wrong_manifest_is_refused_with_its_line() {
    for (text, line, cause) in [
        ("name: a\npriority: high\n", 2, "priority must be a whole number"),
        ("name: a\nexec:\n  command: python /home/me/main.py\n", 3, "absolute path"),
        ("name: a\nexec:\n  command: python C:\\me\\main.py\n", 3, "absolute path"),
        ("name: a\nexec:\n  command: python lib/../../x.py\n", 3, "leaves the package"),
        ("name: a\nparams:\n  - name: x\n    type: colour\n", 2, "unknown type colour"),
        ("name: a\ndependencies:\n  skill: [b>=x.y]\n", 2, "not of the form"),
        ("name: a\ndescription: b: c\n", 2, ""),
        ("description: b\n", 1, "no name"),
    ] {
        let wrong = fields::from_yaml(text, None).unwrap_err();
        assert!(wrong.0 == line && wrong.1.contains(cause), "{text}: {wrong:?}");
    }
}

#[test]
fn ranges_are_read_as_pip_and_npm_write_them() {
    for range in ["a>=1.2,<3.0", "a >= 1.2 < 3", "a@^1.2", "a==1.3", "a@1", "a~=1.3"] {
        let needed = Requirement::parse(range).unwrap();
        assert!(needed.name == "a" && needed.accepts(Some("v1.3")), "{range}");
        assert!(!needed.accepts(Some("3.0.0")) && !needed.accepts(None), "{range}");
    }
}

proptest! {
    #![proptest_config(crate::seeded(256))]

    #[test]
    fn a_name_survives_any_lines_after_it(noise in "(\n[-#{\\[\"'|>&*文 \t]{0,2}[a-c：: \"}文]{0,8}){0,6}") {
        let text = format!("---\nname: kept\nother: x{noise}\n---\nbody");
        prop_assert_eq!(read(&text).manifest.name, "kept");
    }

    #[test]
    fn any_text_has_a_body_that_ends_it(text in "(---\n|name: |\n|\\PC){0,20}") {
        prop_assert!(text.trim_end().ends_with(body(&text)));
    }
}
