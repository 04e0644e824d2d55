use encoding_rs::GBK;

use super::Desk;
#[cfg(unix)]
use crate::ToolErrorKind;
use crate::{Effect, Permission, json};

const REPORT: &str = "季度报告\r\n收入增长，成本下降。\r\n完毕\r\n";

/// The same text as editors on several systems save it.
fn saved_forms(text: &str) -> [Vec<u8>; 4] {
    let marked = format!("\u{FEFF}{text}");
    let utf16 = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    [text.into(), marked.into(), GBK.encode(text).0.into(), utf16]
}

#[tokio::test]
async fn every_tool_sees_the_same_text_in_any_encoding_and_keeps_it() {
    let desk = Desk::new(Permission::Auto);
    let edited = saved_forms("季度报告\r\n收入增长，成本持平。\r\n附注\r\n完毕\r\n");
    for (before, after) in saved_forms(REPORT).into_iter().zip(edited) {
        desk.put("a.txt", &before);
        let read = desk.ok("read_file", json!({"path": "a.txt"})).await;
        assert_eq!(read, REPORT.replace('\r', ""));
        let found = desk.ok("search_files", json!({"pattern": "成本.*。$"})).await;
        assert_eq!(found, "a.txt:2:收入增长，成本下降。\n");
        let edit = json!({"path": "a.txt", "old": "下降。\n完", "new": "持平。\n附注\n完"});
        desk.ok("edit_file", edit).await;
        assert_eq!(desk.get("a.txt"), after);
        desk.ok("write_file", json!({"path": "a.txt", "content": read})).await;
        assert_eq!(desk.get("a.txt"), before);
    }
}

#[tokio::test]
async fn lines_that_end_in_cr_alone_are_lines_and_only_an_edit_keeps_them_so() {
    let desk = Desk::new(Permission::Auto);
    desk.put("a", "1\r2\r");
    assert_eq!(desk.ok("read_file", json!({"path": "a", "offset": 2})).await, "2\n");
    assert_eq!(desk.ok("search_files", json!({"pattern": "^2$"})).await, "a:2:2\n");
    desk.ok("edit_file", json!({"path": "a", "old": "1\n2", "new": "1\n3\n2"})).await;
    assert_eq!(desk.get("a"), b"1\r3\r2\r");
    desk.ok("write_file", json!({"path": "a", "content": "4\n"})).await;
    assert_eq!(desk.get("a"), b"4\n");
}

#[tokio::test]
async fn pages_join_up_to_the_whole_file() {
    let desk = Desk::new(Permission::Auto);
    desk.put("a", format!("1\n2\n{}end\n4\n", "长".repeat(8000)));
    let page = async |offset, column| {
        desk.ok("read_file", json!({"path": "a", "offset": offset, "column": column})).await
    };
    assert_eq!(page(1, 1).await, "1\n2\n[Lines 1-2 of 4. Next: offset=3]");
    assert!(page(3, 1).await.ends_with("长\n[The line goes on: offset=3, column=8001]"));
    assert_eq!(page(3, 8001).await, "end\n4\n");
    assert!(
        desk.error("read_file", json!({"path": "a", "offset": 9})).await.contains("has 4 lines")
    );
}

#[tokio::test]
async fn what_is_not_text_is_shown_or_explained() {
    let desk = Desk::new(Permission::Auto);
    desk.put("a.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR");
    let picture = desk.call("read_file", json!({"path": "a.png"})).await.unwrap();
    assert_eq!(picture.images[0].media_type, "image/png");
    desk.put("data", b"\x01\0\x02");
    std::fs::File::create(desk.path("huge")).unwrap().set_len(65 << 20).unwrap();
    let mut cases =
        vec![("data", "binary"), ("huge", "65 MiB"), (".", "folder"), ("no", "not exist")];
    if cfg!(unix) {
        std::process::Command::new("mkfifo").arg(desk.path("fifo")).status().unwrap();
        cases.push(("fifo", "pipe"));
    }
    for (path, cause) in cases {
        let error = desk.error("read_file", json!({"path": path})).await;
        assert!(error.contains(cause), "{error}");
    }
    assert!(desk.ok("search_files", json!({"pattern": "."})).await.starts_with("[No matches."));
}

#[tokio::test]
async fn a_plan_shows_the_diff_and_changes_nothing() {
    let desk = Desk::new(Permission::Ask);
    desk.put("a", "one\ntwo\n");
    let plan = desk.plan("edit_file", json!({"path": "./a", "old": "two", "new": "2"})).await;
    assert_eq!(plan.preview, "--- a/a\n+++ b/a\n@@ -1,2 +1,2 @@\n one\n-two\n+2\n");
    assert_eq!(plan.effects, [Effect::Write { path: desk.path("a").display().to_string() }]);
    let plan = desk.plan("write_file", json!({"path": ".git/hooks/x", "content": ""})).await;
    assert!(matches!(plan.effects[1], Effect::Irreversible { .. }));
    assert!(desk.get("a") == b"one\ntwo\n" && !desk.path(".git").exists());
}

#[cfg(unix)]
#[tokio::test]
async fn a_write_keeps_modes_and_links() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let desk = Desk::new(Permission::Auto);
    desk.put("run", "old");
    std::fs::set_permissions(desk.path("run"), PermissionsExt::from_mode(0o750)).unwrap();
    symlink("run", desk.path("link")).unwrap();
    desk.ok("write_file", json!({"path": "link", "content": "new"})).await;
    assert!(desk.get("run") == b"new" && desk.path("link").is_symlink());
    assert_eq!(desk.path("run").metadata().unwrap().permissions().mode() & 0o777, 0o750);
}

#[cfg(unix)]
#[tokio::test]
async fn no_path_leads_outside_or_to_a_secret_even_at_level_full() {
    let desk = Desk::new(Permission::Full);
    for secret in ["../outside", ".env", "private/notes"] {
        desk.put(secret, "secret");
    }
    for (link, target) in [("up", ".."), ("dangling", "../new"), ("alias", ".env")] {
        std::os::unix::fs::symlink(target, desk.path(link)).unwrap();
    }
    for path in ["../outside", "up/outside", "dangling", "no/../../new", "alias", "private/notes"] {
        for tool in ["read_file", "write_file", "edit_file", "list_files", "search_files"] {
            let args = json!({"path": path, "content": "", "old": "s", "new": "", "pattern": "s"});
            assert_eq!(desk.call(tool, args).await.unwrap_err().kind, ToolErrorKind::Denied);
        }
    }
    assert_eq!(desk.ok("list_files", json!({})).await, "alias\ndangling\nup/\n");
    assert_eq!(desk.ok("list_files", json!({"glob": "*"})).await, "alias\ndangling\nup/\n");
    assert!(desk.ok("search_files", json!({"pattern": "secret"})).await.starts_with("[No matches"));
}

#[tokio::test]
async fn search_and_listing_follow_the_ignore_rules_of_the_workspace_alone() {
    let desk = Desk::new(Permission::Auto);
    desk.put("../.gitignore", "*");
    desk.put(".gitignore", "/src/made\n*.log\n");
    for name in ["src/a.rs", "src/made/b.rs", "src/c.log", ".git/d.rs", ".hidden/e.RS"] {
        desk.put(name, "call(x");
    }
    assert_eq!(desk.ok("list_files", json!({"glob": "*.rs"})).await, ".hidden/e.RS\nsrc/a.rs\n");
    let found = desk.ok("search_files", json!({"pattern": "call(", "path": "src"})).await;
    assert!(found.ends_with("plain text.]\nsrc/a.rs:1:call(x\n"), "{found}");
    let found = desk.ok("search_files", json!({"pattern": "call", "path": "src/made"})).await;
    assert_eq!(found, "src/made/b.rs:1:call(x\n");
}

#[tokio::test]
async fn many_matches_give_the_first_and_a_count_also_in_a_large_file() {
    let desk = Desk::new(Permission::Auto);
    desk.put("a", "完毕\n".repeat(150));
    let report = GBK.encode(REPORT).0;
    let filler = format!("{}\n", "x".repeat(1023)).repeat(9 << 10);
    desk.put("b", [&report, filler.as_bytes(), &report].concat());
    let found = desk.ok("search_files", json!({"pattern": "完毕"})).await;
    assert!(found.contains("a:100:完毕\n[100 of 152 lines."), "{found}");
}
