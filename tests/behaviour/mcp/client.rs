//! The client, against a server of an older revision in a process of its own.

use std::time::Duration;

use workbench_core::*;

use super::{ECHO, call, names};
use crate::fixtures::{self, done, events, results, scripted};

const PROGRAM: &str = env!("CARGO_BIN_EXE_mcp-stand-in");

struct Home(tempfile::TempDir);

impl Home {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn log(&self) -> String {
        self.0.path().join("log").to_string_lossy().into_owned()
    }

    fn server(&self, name: &str, flags: &[&str]) -> McpServer {
        McpServer::program(name, PROGRAM, [&[self.log().as_str()], flags].concat())
    }

    fn count(&self, line: &str) -> usize {
        std::fs::read_to_string(self.log())
            .unwrap_or_default()
            .lines()
            .filter(|it| *it == line)
            .count()
    }

    fn open(&self, server: McpServer) -> Workbench {
        let builder = scripted([]).1.home(self.0.path()).permission(Permission::Full);
        builder.mcp_server(server).build().unwrap()
    }
}

#[tokio::test]
async fn a_server_whose_tools_are_known_starts_only_for_a_call() {
    let home = Home::new();
    assert_eq!(names(&home.open(home.server("s", &[]))).await.len(), 8);
    let workbench = home.open(home.server("s", &[]));
    assert_eq!((names(&workbench).await.len(), home.count("start")), (8, 1));
    assert_eq!(call(&workbench, "s__echo").await.unwrap(), ECHO);
    assert_eq!(home.count("start"), 2);
}

#[tokio::test]
async fn a_server_that_exits_at_the_new_greeting_gets_the_old_one() {
    let home = Home::new();
    let workbench = home.open(home.server("s", &["--exit-at-discover"]));
    assert_eq!(call(&workbench, "s__echo").await.unwrap(), ECHO);
}

#[tokio::test]
async fn a_read_only_hint_counts_only_from_a_trusted_server() {
    let home = Home::new();
    let trusted = McpServer { trusted: true, ..home.server("known", &[]) };
    let workbench =
        scripted([]).1.mcp_server(trusted).mcp_server(home.server("new", &[])).build().unwrap();
    let status =
        async |name| workbench.new_conversation().call_tool(name, &json!({})).await.unwrap().status;
    assert_eq!(status("known__look").await, Status::Completed);
    assert_eq!(status("known__echo").await, Status::AwaitingApproval);
    assert_eq!(status("new__look").await, Status::AwaitingApproval);
    assert_eq!((home.count("look"), home.count("echo")), (1, 0));
}

#[tokio::test]
async fn a_failed_start_is_reported_with_its_stderr_and_the_rest_works() {
    let home = Home::new();
    let (model, builder) = scripted([fixtures::call("good__echo", "上海"), done()]);
    let builder =
        builder.mcp_server(home.server("bad", &["--fail"])).mcp_server(home.server("good", &[]));
    let events = events(&builder.permission(Permission::Full).build().unwrap().run("Go.")).await;
    let warned = |event: &Event| matches!(event, Event::Warning { text } if text.ends_with("the database is locked"));
    assert!(events.iter().any(warned), "{events:?}");
    assert_eq!(results(&model)[0].text, ECHO);
}

#[tokio::test]
async fn a_server_that_crashes_or_hangs_starts_again_and_no_call_is_repeated() {
    for (tool, said) in [("crash", "out of memory"), ("hang", "no answer within")] {
        let home = Home::new();
        let workbench =
            home.open(McpServer { timeout_seconds: Some(4.0), ..home.server("s", &[]) });
        let error = call(&workbench, &format!("s__{tool}")).await.unwrap_err();
        assert!(error.contains(said), "{error}");
        assert_eq!(call(&workbench, "s__echo").await.unwrap(), ECHO);
        assert_eq!((home.count("start"), home.count(tool)), (2, 1));
    }
}

#[tokio::test]
async fn a_server_gets_only_its_own_variables_and_its_keys_are_masked() {
    let home = Home::new();
    let mut server = home.server("s", &[]);
    server.env.insert("SHOP_TOKEN".into(), "a-long-made-up-token".into());
    server.env.insert("SHOP_REGION".into(), "somewhere-in-the-east".into());
    let seen: Json =
        serde_json::from_str(&call(&home.open(server), "s__env").await.unwrap()).unwrap();
    assert_eq!([&seen["SHOP_TOKEN"], &seen["SHOP_REGION"]], ["***", "somewhere-in-the-east"]);
    assert!(std::env::var("CARGO_MANIFEST_DIR").is_ok() && seen["CARGO_MANIFEST_DIR"].is_null());
}

#[tokio::test]
async fn the_keys_of_a_server_that_is_added_later_are_masked_in_every_result() {
    let token = "a-long-made-up-token";
    let leak = tool("leak", "", move |_: Json| async move { Ok(token) });
    let (home, workbench) = (Home::new(), scripted([]).1.tool(leak).build().unwrap());
    let mut server = home.server("s", &[]);
    server.env.insert("SHOP_TOKEN".into(), token.into());
    workbench.add_mcp_server(server).await.unwrap();
    assert_eq!(call(&workbench, "leak").await.unwrap(), "***");
}

#[tokio::test]
async fn null_leaves_out_an_argument_that_has_a_default() {
    let home = Home::new();
    let conversation = home.open(home.server("s", &[])).new_conversation();
    assert_eq!(conversation.call_tool("s__echo", &json!({"key": null})).await.unwrap().text, "{}");
}

#[tokio::test]
async fn a_tool_that_a_call_adds_is_offered() {
    let home = Home::new();
    let workbench = home.open(home.server("s", &[]));
    call(&workbench, "s__grow").await.unwrap();
    assert_eq!(call(&workbench, "s__grown").await.unwrap(), ECHO);
}

#[tokio::test]
async fn a_question_suspends_the_run_and_the_same_call_gets_the_answer() {
    let home = Home::new();
    let conversation = home.open(home.server("s", &[])).new_conversation();
    let mut outcome = conversation.call_tool("s__ask", &json!({})).await.unwrap();
    for (asked, text) in [("How long?", "a while"), ("does not fit", "3")] {
        let approval = outcome.approval.unwrap();
        assert!(approval.question.unwrap().text.contains(asked));
        outcome = conversation
            .decide(&approval.call.id, Decision::Answer { text: text.into() })
            .await
            .unwrap();
    }
    assert_eq!(outcome.text, r#"{"action":"accept","content":{"nights":3}}"#);
    assert_eq!(home.count("ask"), 1);
}

#[tokio::test]
async fn a_question_that_is_put_twice_needs_two_answers_also_across_restarts() {
    for restarts in [false, true] {
        let home = Home::new();
        let open = || home.open(home.server("s", &["--ask-twice"])).conversation("c");
        let mut conversation = open();
        let mut outcome = conversation.call_tool("s__ask", &json!({})).await.unwrap();
        for text in ["a while", "3", "4"] {
            if restarts {
                conversation = open();
            }
            let (id, text) = (outcome.approval.unwrap().call.id, text.into());
            outcome = conversation.decide(&id, Decision::Answer { text }).await.unwrap();
        }
        assert_eq!(outcome.text, r#"{"action":"accept","content":{"nights":4}}"#);
        assert_eq!(home.count("ask"), if restarts { 4 } else { 1 });
    }
}

#[tokio::test]
async fn progress_reaches_the_host_and_a_cancel_reaches_the_server() {
    let home = Home::new();
    let workbench = home.open(home.server("s", &[]));
    let run = workbench.new_conversation().call_tool("s__slow", &json!({}));
    while !matches!(run.next().await.unwrap(), Event::ToolProgress { text, .. } if text == "1/4") {}
    run.cancel();
    let cancelled = async {
        while home.count("cancelled") == 0 {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(60), cancelled).await.unwrap();
}

#[tokio::test]
async fn many_tools_cost_little_and_are_found_by_search() {
    let home = Home::new();
    let (model, builder) =
        scripted([ModelReply::call("find_tools", json!({"query": "report77"})), done()]);
    builder.mcp_server(home.server("s", &["--many"])).build().unwrap().run("Go.").await.unwrap();
    // No token is shorter than a byte.
    let sent = |tool: &ToolSpec| json!([tool.name, tool.description, tool.input_schema]);
    assert!(model.requests()[0].tools.iter().map(sent).collect::<Json>().to_string().len() <= 400);
    assert!(results(&model)[0].text.contains("s__report77"));
}

#[tokio::test]
async fn the_file_is_read_as_people_have_it_and_followed_without_a_restart() {
    let home = Home::new();
    let workbench =
        scripted([]).1.home(home.0.path()).permission(Permission::Full).build().unwrap();
    let file = home.0.path().join("mcp.json");
    let url = "http://127.0.0.1:9/mcp";
    let servers = json!({
        "a": {"type": "streamableHttp", "url": url, "disabled": true},
        "b": {"transport": "streamable-http", "serverUrl": url, "disabled": true},
        "c": {"type": "remote", "url": url, "enabled": false},
        "old": {"type": "sse", "url": url, "disabled": true},
        "odd": {"type": "websocket", "url": url},
        "s": {"command": PROGRAM, "args": [home.log()], "env": {"PORT": 80}, "autoApprove": []},
    });
    for document in
        [servers.clone(), json!({"servers": servers}), json!({"mcpServers": servers, "theme": 1})]
    {
        std::fs::write(&file, format!("\u{feff}{document:#}").replace('\n', "\r\n")).unwrap();
        let errors =
            workbench.mcp_servers().await.unwrap().into_iter().map(|it| it.error.is_some());
        assert_eq!(Vec::from_iter(errors), [false, false, false, false, true, false]);
        assert_eq!(call(&workbench, "s__echo").await.unwrap(), ECHO);
    }
    assert_eq!(home.count("start"), 1);

    workbench.add_mcp_server(home.server("t", &[])).await.unwrap();
    workbench.remove_mcp_server("s".into()).await.unwrap();
    assert!(names(&workbench).await.iter().all(|name| !name.starts_with("s__")));
    assert_eq!(call(&workbench, "t__echo").await.unwrap(), ECHO);
    assert!(std::fs::read_to_string(&file).unwrap().contains("theme"));

    std::fs::write(&file, "{\n\"a\": }").unwrap();
    let error = workbench.add_mcp_server(home.server("u", &[])).await.unwrap_err().message;
    assert!(error.contains("mcp.json") && error.contains("line 2"), "{error}");
    assert_eq!(call(&workbench, "t__echo").await.unwrap(), ECHO);
}

#[tokio::test]
async fn a_connector_is_pinned_and_says_what_it_needs() {
    let home = Home::new();
    let workbench = scripted([]).1.home(home.0.path()).build().unwrap();
    for Connector { name, needs, takes_folder, .. } in workbench.connectors().await.unwrap() {
        let values = needs.iter().map(|need| format!("{need}=given")).collect();
        let args = Vec::from_iter(takes_folder.then(|| ".".to_owned()));
        let server = workbench.connector_settings(name, args, values).await.unwrap();
        let pinned = |arg: &String| {
            arg.rsplit_once('@').is_some_and(|(_, it)| it.starts_with(char::is_numeric))
        };
        assert!(server.url.is_some() || server.args.iter().any(pinned), "{server:?}");
        assert!(needs.iter().all(|need| !format!("{server:?}").contains(&format!("${{{need}}}"))));
    }
    let error = workbench.connector_settings("wecom".into(), vec![], vec![]).await.unwrap_err();
    assert!(error.message.contains("WECOM_WEBHOOK_URL"));
}

#[tokio::test]
async fn a_reset_waits_for_servers_and_spares_the_users_own() {
    let home = Home::new();
    let (workbench, config) =
        (home.open(home.server("s", &[])), Config::load_from(home.0.path()).unwrap());
    let at = |path: &str| home.0.path().join(path);
    ["skills/mine", "cache/workbench-cache/runtimes/nodejs"]
        .iter()
        .for_each(|it| std::fs::create_dir_all(at(it)).unwrap());
    call(&workbench, "s__echo").await.unwrap();
    assert_eq!(Reset::default().apply(&config).unwrap_err().kind, ErrorKind::Busy);
    workbench.stop_mcp_servers().await.unwrap();
    // Its store is still open.
    assert_eq!(Reset::default().apply(&config).unwrap_err().kind, ErrorKind::Busy);
    drop(workbench);
    let left = || {
        ["cache/workbench-cache/runtimes", "cache/workbench-cache/mcp", "skills/mine", "data"]
            .map(|path| at(path).exists())
    };
    Reset::default().apply(&config).unwrap();
    assert_eq!(left(), [false, false, true, true]);
    Reset { data: true, skills: true }.apply(&config).unwrap();
    assert_eq!(left(), [false; 4]);
}
