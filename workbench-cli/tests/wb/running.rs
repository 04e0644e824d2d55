use serde_json::json;
use workbench_tests::{Answer, End};

use crate::desk::{Desk, KEY};

fn write(path: &str) -> Answer {
    Answer::call("write_file", json!({"path": path, "content": "你好"}))
}

#[test]
fn a_run_changes_files_and_its_conversation_can_be_listed_shown_undone_and_deleted() {
    let cut =
        Answer::events([json!({"choices": [{"delta": {"content": "Wro"}}]})]).ending(End::Dropped);
    let desk = Desk::new([write("a.txt"), cut, Answer::text("Saved a.txt.")]);
    let ran = desk.piping(
        b"\xc4\xe3\xba\xc3\xa3\xac\xca\xc0\xbd\xe7",
        &["run", "--conversation", "周报", "Save", "this"],
    );
    assert_eq!(
        (ran.code, ran.out.as_str(), desk.read("a.txt")),
        (Some(0), "Saved a.txt.\n", "你好".into())
    );
    assert!(
        ran.err.contains("● write_file a.txt") && ran.err.contains("200 tokens in"),
        "{}",
        ran.err
    );
    assert!(desk.model.requests()[0].body.contains("Save this\\n\\n你好，世界"));

    assert_eq!(desk.wb(&["list", "--json"]).json()[0]["id"], "周报");
    assert!(desk.wb(&["show", "周报"]).out.contains("Saved a.txt."));
    assert_eq!(desk.wb(&["export", "周报"]).json()["entries"][0]["fact"]["type"], "run_started");
    assert_eq!(desk.wb(&["usage", "--json"]).json()[0]["usage"]["input_tokens"], 200);
    assert!(desk.wb(&["undo", "周报"]).code == Some(0) && !desk.file("a.txt").exists());
    assert!(desk.wb(&["redo", "周报"]).code == Some(0) && desk.file("a.txt").exists());
    assert_eq!(
        desk.wb(&["audit", "--path", "a.txt", "--json"]).json().as_array().unwrap().len(),
        4
    );
    assert_eq!(desk.wb(&["delete", "周报"]).code, Some(0));
    assert!(desk.wb(&["show", "周报"]).err.contains("no conversation \"周报\""));
}

#[test]
fn an_approval_is_answered_from_another_process_and_folder() {
    let desk = Desk::new([write("a.txt"), write("b.txt"), Answer::text("ok")]);
    let waiting = desk.wb(&["run", "--json", "--permission", "ask", "-c", "c", "go"]);
    assert_eq!((waiting.code, &waiting.json()["status"]), (Some(3), &json!("awaiting_approval")));
    let mut resume =
        desk.command(&["resume", "c", "--approve", "--remember", "conversation", "--json"]);
    let done = crate::desk::Ran::from(resume.current_dir(desk.home("")).output().unwrap()).json();
    assert_eq!(
        (&done["status"], &done["files"]),
        (&json!("completed"), &json!(["a.txt", "b.txt"]))
    );
    let grant = desk.wb(&["grants", "--json"]).json()[0]["id"].clone();
    assert_eq!(desk.wb(&["grants", "--revoke", grant.as_str().unwrap()]).code, Some(0));
    assert!(desk.wb(&["resume", "c", "--deny"]).err.contains("nothing waits"));
}

#[test]
fn chat_keeps_one_conversation_and_tool_call_passes_the_gate() {
    let desk = Desk::new([Answer::text("one"), Answer::text("two")]);
    assert!(desk.piping(b"first\nsecond\n", &["chat"]).out.contains("two"));
    assert!(desk.model.requests()[1].body.contains("first"));
    let args = r#"{"path": "a.txt", "content": "x"}"#;
    assert_eq!(
        desk.wb(&["tool", "call", "--permission", "plan", "write_file", args]).code,
        Some(1)
    );
    assert_eq!(desk.wb(&["tool", "call", "write_file", args]).code, Some(0));
    assert!(desk.wb(&["tool", "call", "read_file", r#"{"path": "a.txt"}"#]).out.contains('x'));
}

#[test]
fn bad_input_gives_one_line_and_with_json_an_outcome() {
    let desk = Desk::new([Answer::status(
        401,
        json!({"error": {"message": format!("{KEY} is revoked")}}),
    )]);
    for (args, words) in [
        (&["go"][..], "*** is revoked"),
        (&["--model", "gpt", "go"], "defined: m"),
        (&[], "empty"),
        (&["--image", "no.png", "go"], "no.png"),
    ] {
        let ran = desk.wb(&[&["run"], args].concat());
        assert!(
            ran.code == Some(1) && ran.err.lines().count() == 1 && ran.err.contains(words),
            "{}",
            ran.err
        );
    }
    desk.configure("  - [");
    assert_eq!(desk.wb(&["run", "--json", "go"]).json()["error"]["kind"], "config");
}

#[test]
fn no_key_reaches_a_command_an_event_an_export_or_the_home_folder() {
    let replies = [
        Answer::call("shell", json!({"command": "env; cat notes.txt"})),
        Answer::call("read_file", json!({"path": "notes.txt"})),
        Answer::status(401, KEY),
    ];
    let desk = Desk::new(replies);
    std::fs::write(desk.file("notes.txt"), format!("my key: {KEY}")).unwrap();
    let ran = desk.wb(&["run", "--json", "--permission", "full", "-c", "c", "go"]);
    assert!(ran.out.contains("my key: ***") && ran.out.contains("PATH="));
    let stored = std::fs::read(desk.home("data/workbench.db")).unwrap();
    let bodies = desk.model.requests().into_iter().map(|request| request.body).collect();
    for text in [
        ran.out,
        ran.err,
        desk.wb(&["export", "c"]).out,
        String::from_utf8_lossy(&stored).into(),
        bodies,
    ] {
        assert!(!text.contains(KEY));
    }
}

#[test]
fn a_run_has_only_the_tools_and_the_users_memories_that_its_flags_name() {
    let desk = Desk::new([write("a.txt"), Answer::text("ok")]);
    for (user, fact) in [("li", "Invoices go to Shanghai"), ("bo", "Invoices go to Beijing")] {
        desk.wb(&["memory", "add", "--always", "--user", user, fact]);
    }
    let ran = desk.wb(&["run", "--tools", "read_file,list_files", "--user", "li", "Invoices?"]);
    assert_eq!((ran.code, desk.file("a.txt").exists()), (Some(0), false), "{}", ran.err);
    let sent = &desk.model.requests()[0].body;
    assert!(sent.contains("Shanghai") && !sent.contains("Beijing"));
}

#[test]
fn with_a_schema_only_the_answer_that_matches_it_is_printed() {
    let desk = Desk::new([Answer::text(r#"{"b": 1}"#), Answer::text("```json\n{\"a\": 2}\n```")]);
    std::fs::write(desk.file("s.json"), r#"{"type": "object", "required": ["a"]}"#).unwrap();
    assert_eq!(desk.wb(&["run", "--schema", "s.json", "go"]).out, "{\"a\":2}\n");

    let desk = Desk::new([write("a.txt"), Answer::text("[]"), Answer::text("{}")]);
    std::fs::write(desk.file("s.json"), r#"{"type": "object"}"#).unwrap();
    desk.wb(&["run", "-c", "c", "--permission", "ask", "--schema", "s.json", "go"]);
    assert_eq!(desk.wb(&["resume", "c", "--approve"]).out, "{}\n");
}

#[test]
fn a_memory_with_a_local_only_keyword_reaches_no_other_conversation() {
    let desk = Desk::new([Answer::text("?"), Answer::text("!")]);
    assert_eq!(desk.wb(&["memory", "add", "张三的工资是 30000 元"]).code, Some(0));
    desk.configure(
        "router: {rules: [{name: r, when: {keywords: [工资]}, model: m, local_only: true}]}",
    );
    desk.wb(&["run", "张三是谁"]);
    desk.wb(&["run", "张三的工资"]);
    let told: Vec<_> =
        desk.model.requests().iter().map(|it| it.body.contains("30000 元")).collect();
    assert_eq!(told, [false, true]);
}
