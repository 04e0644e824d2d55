//! The gate: levels, approvals, grants, rules, hooks and the audit trail.

use std::path::Path;

use workbench_core::testing::ScriptedModel;
use workbench_core::*;

use crate::fixtures::*;

fn declaring(seen: &Seen, effect: fn(String) -> Effect) -> FunctionTool<Key> {
    seen.tool("act")
        .plan(move |Key { key }| Plan { effects: vec![effect(key.clone())], preview: key })
}

fn fetch(url: String) -> Effect {
    Effect::Network { url: Some(url) }
}

/// What comes of one call: it runs, it asks, or it is refused.
async fn fate(builder: Builder, tool: &str, args: Json) -> &'static str {
    match builder.build().unwrap().new_conversation().call_tool(tool, &args).await {
        Ok(outcome) if outcome.status == Status::AwaitingApproval => "asks",
        Ok(_) => "runs",
        Err(error) if error.message.contains("Refused") || error.message.contains("denied") => {
            "refused"
        }
        Err(error) => panic!("{error}"),
    }
}

#[tokio::test]
async fn each_level_lets_through_what_it_says() {
    let site = Site::new();
    site.write("a.txt", "a");
    let seen = Seen::default();
    let key = json!({"key": "k"});
    let cases = [
        ("read_file", json!({"path": "a.txt"}), ["runs", "runs", "runs", "runs"]),
        (
            "write_file",
            json!({"path": "b.txt", "content": "b"}),
            ["refused", "asks", "runs", "runs"],
        ),
        ("hosts", key.clone(), ["refused", "runs", "runs", "runs"]),
        ("act", key.clone(), ["refused", "asks", "asks", "runs"]),
        ("always", key, ["refused", "asks", "asks", "asks"]),
        ("read_file", json!({"path": ".env"}), ["refused"; 4]),
    ];
    for (tool, args, wanted) in cases {
        for (level, wanted) in
            [Permission::Plan, Permission::Ask, Permission::Auto, Permission::Full]
                .into_iter()
                .zip(wanted)
        {
            let builder = (site.builder([]).1.permission(level))
                .tool(seen.tool("hosts"))
                .tool(seen.tool("always").needs_approval())
                .tool(declaring(&seen, |reason| Effect::Irreversible { reason }));
            assert_eq!(
                fate(builder, tool, args.clone()).await,
                wanted,
                "{tool} {args} at {level:?}"
            );
        }
    }
}

#[tokio::test]
async fn the_workbenchs_own_config_and_data_are_denied_at_every_level() {
    let site = Site::new();
    let home = site.path("home");
    site.write("home/config.yaml", "api_key: secret");
    for path in ["home/config.yaml", "home/data/workbench.db"] {
        let builder = site.builder([]).1.home(&home).permission(Permission::Full);
        assert_eq!(fate(builder, "read_file", json!({"path": path})).await, "refused");
    }
}

#[tokio::test]
async fn a_tool_that_the_run_may_not_use_is_refused_by_any_name() {
    let seen = Seen::default();
    let wrapped = ModelReply::call("call_tool", json!({"name": "send", "arguments": {"key": "b"}}));
    let (model, builder) = scripted([call("send", "a"), wrapped, done()]);
    let workbench = builder.tool(seen.tool("send")).tool(seen.tool("read")).build().unwrap();
    let options = RunOptions { tools: Some(vec!["read".into()]), ..Default::default() };
    workbench.new_conversation().with_options(options).run("go").await.unwrap();
    assert!(seen.keys().is_empty() && model.requests()[0].tools.len() == 1);
    assert!(results(&model).iter().all(|result| result.error == Some(ToolErrorKind::UnknownTool)));
}

#[tokio::test]
async fn an_approval_shows_the_diff_outlives_its_workbench_and_lapses_if_the_file_changes() {
    let site = Site::new();
    site.write("a.txt", "one\n");
    let open = |replies| {
        site.builder(replies).1.permission(Permission::Ask).build().unwrap().conversation("c")
    };
    let first = open(vec![write("a.txt", "two\n")]).run("go").await.unwrap().approval.unwrap();
    assert!(first.plan.preview.contains("-one\n+two") && first.reason.contains("a.txt"));

    site.write("a.txt", "mine\n");
    let second = open(vec![]).approve(&first).await.unwrap().approval.unwrap();
    assert!(second.plan.preview.contains("-mine") && site.read("a.txt") == "mine\n");
    assert_eq!(
        open(vec![]).decide("call_9", Decision::Approve).await.unwrap_err().kind,
        ErrorKind::InvalidInput
    );
    assert_eq!(open(vec![done()]).approve(&second).await.unwrap().files, ["a.txt"]);
}

#[tokio::test]
async fn a_denial_carries_its_reason_and_a_new_message_approves_nothing() {
    let seen = Seen::default();
    let (model, builder) = scripted([call("send", "a"), call("send", "b"), done()]);
    let conversation =
        builder.tool(seen.tool("send").needs_approval()).build().unwrap().new_conversation();
    conversation.run("go").await.unwrap();
    conversation.decide("call_1", Decision::Deny { reason: Some("太早了".into()) }).await.unwrap();
    conversation.run("I approve").await.unwrap();
    assert!(seen.keys().is_empty() && results(&model)[0].text.contains("太早了"));
}

#[tokio::test]
async fn a_grant_reaches_as_far_as_it_was_given_until_it_is_revoked() {
    let seen = Seen::default();
    let workbench = scripted([]).1.tool(declaring(&seen, fetch)).build().unwrap();
    let asks = async |id: &str, url: &str| {
        workbench.conversation(id).call_tool("act", &json!({"key": url})).await.unwrap().approval
    };
    let answer = async |id: &str, url: &str, decision| {
        let approval = asks(id, url).await.unwrap();
        workbench.conversation(id).decide(&approval.call.id, decision).await.unwrap();
    };
    answer("a", "https://one.test/x", Decision::ApproveForConversation).await;
    assert!(asks("a", "https://one.test/y").await.is_none());
    assert!(
        asks("a", "https://two.test").await.is_some()
            && asks("ab", "https://one.test").await.is_some()
    );
    answer("b", "https://one.test", Decision::ApproveAlways).await;
    assert!(asks("c", "https://one.test").await.is_none());

    let grants = workbench.grants().await.unwrap();
    let allowed = AuditFilter { conversation: Some("c".into()), ..Default::default() };
    assert_eq!(
        workbench.audit(allowed).await.unwrap()[0].allowed_by,
        Some(AllowedBy::Grant { id: grants[0].id.clone() })
    );
    workbench.revoke_grant(grants[0].id.clone()).await.unwrap();
    workbench.delete_conversation("a".into()).await.unwrap();
    assert!(asks("a", "https://one.test").await.is_some());
}

#[tokio::test]
async fn url_lists_and_rules_hold_even_at_full() {
    let rule =
        |action, path: &str| Rule { action, tool: None, command: None, path: Some(path.into()) };
    let policy = Policy {
        allowed_urls: vec!["good.test".into()],
        denied_urls: vec!["admin.good.test".into()],
        denied_paths: vec!["payroll/".into()],
        rules: vec![
            rule(RuleAction::Allow, "*.md"),
            rule(RuleAction::Ask, "README.*"),
            rule(RuleAction::Deny, "*.lock"),
        ],
        reviewer: None,
    };
    let site = Site::new();
    let at = |level| {
        site.builder([])
            .1
            .permission(level)
            .policy(policy.clone())
            .tool(declaring(&Seen::default(), fetch))
    };
    for (url, wanted) in [
        ("https://a.good.test", "runs"),
        ("https://admin.good.test", "refused"),
        ("https://other.test", "refused"),
    ] {
        assert_eq!(fate(at(Permission::Full), "act", json!({"key": url})).await, wanted, "{url}");
    }
    let writes = [
        ("a.md", Permission::Ask, "runs"),
        ("README.md", Permission::Full, "asks"),
        ("a.lock", Permission::Full, "refused"),
        ("payroll/a.md", Permission::Full, "refused"),
    ];
    for (path, level, wanted) in writes {
        assert_eq!(
            fate(at(level), "write_file", json!({"path": path, "content": "x"})).await,
            wanted,
            "{path}"
        );
    }
}

struct Censor;

#[async_trait]
impl Hook for Censor {
    async fn before(&self, call: ToolCall, _: Plan, _: ToolContext) -> Result<Ruling, ToolError> {
        match call.arguments.as_str() {
            text if text.contains("no") => Ok(Ruling::Refuse { reason: "not that".into() }),
            text if text.contains("bug") => panic!("a bug"),
            _ => Ok(Ruling::Allow),
        }
    }

    async fn after(
        &self,
        _: ToolCall,
        result: ToolResult,
        _: ToolContext,
    ) -> Result<ToolResult, ToolError> {
        Ok(ToolResult { text: result.text.replace("4111", "####"), ..result })
    }
}

#[tokio::test]
async fn hooks_judge_calls_and_edit_results_before_they_are_stored() {
    let seen = Seen::default();
    let (model, builder) =
        scripted([call("send", "no"), call("send", "bug"), call("send", "4111"), done()]);
    let workbench = builder.tool(seen.tool("send").needs_approval()).hook(Censor).build().unwrap();
    workbench.conversation("c").run("go").await.unwrap();
    assert_eq!(
        (seen.keys(), results(&model)[2].text.as_str()),
        (vec!["4111".to_owned()], "got ####")
    );
    let audit = workbench.audit(AuditFilter::default()).await.unwrap();
    let trail: Vec<_> =
        audit.iter().map(|entry| (entry.action, entry.allowed_by.clone())).collect();
    assert_eq!(
        trail,
        [
            (AuditAction::Refused, None),
            (AuditAction::Failed, None),
            (AuditAction::Allowed, Some(AllowedBy::Hook))
        ]
    );
}

#[tokio::test]
async fn a_reviewer_can_only_make_the_gate_ask() {
    let site = Site::new();
    let command = |command| Effect::Command { command };
    for (answers, effect, wanted) in [
        (vec!["Yes."], command as fn(_) -> _, "runs"),
        (vec!["Yes, probably"], command, "asks"),
        (vec![], command, "asks"),
        (vec!["yes"], |reason| Effect::Irreversible { reason }, "asks"),
    ] {
        let reviewer = ScriptedModel::new(answers.into_iter().map(ModelReply::text))
            .with_info(ModelInfo::new("judge"));
        let policy = Policy { reviewer: Some("judge".into()), ..Policy::default() };
        let builder = site
            .builder([])
            .1
            .provider(reviewer)
            .policy(policy)
            .tool(declaring(&Seen::default(), effect));
        assert_eq!(fate(builder, "act", json!({"key": "make"})).await, wanted);
    }
}

#[tokio::test]
async fn a_command_asks_where_no_snapshot_can_cover_the_workspace() {
    let site = Site::new();
    std::fs::create_dir_all(site.path("").join(Path::new(&"d/".repeat(210)))).unwrap();
    let builder =
        site.builder([]).1.tool(declaring(&Seen::default(), |command| Effect::Command { command }));
    let outcome = builder
        .build()
        .unwrap()
        .new_conversation()
        .call_tool("act", &json!({"key": "make"}))
        .await
        .unwrap();
    assert!(outcome.approval.unwrap().reason.contains("no snapshot covers"));
}

#[tokio::test]
async fn a_rule_on_a_folder_holds_however_its_path_is_spelled() {
    let site = Site::new();
    let write = async |action, rule: &str, path: &str| {
        let rules = vec![Rule { action, tool: None, command: None, path: Some(rule.into()) }];
        let builder = site.builder([]).1.permission(Permission::Ask);
        let builder = builder.policy(Policy { rules, ..Policy::default() });
        fate(builder, "write_file", json!({"path": path, "content": "x"})).await
    };
    for rule in ["pay", "pay/", "./pay/*", "PAY/**", &site.path("pay").to_string_lossy()] {
        assert_eq!(write(RuleAction::Deny, rule, "pay/2027/a.txt").await, "refused", "{rule}");
        assert_eq!(write(RuleAction::Deny, rule, "payment.txt").await, "asks", "{rule}");
        assert_eq!(write(RuleAction::Allow, rule, "pay/a.txt").await, "runs", "{rule}");
    }
    assert_eq!(write(RuleAction::Allow, "*.md", "a.md/run.sh").await, "asks");
    let climbing =
        Rule { action: RuleAction::Deny, tool: None, command: None, path: Some("../a".into()) };
    let built =
        site.builder([]).1.policy(Policy { rules: vec![climbing], ..Policy::default() }).build();
    assert!(built.err().unwrap().message.contains("absolute"));
}

#[tokio::test]
async fn the_sandbox_in_use_is_named() {
    let found = process::Sandbox::detect();
    let named = scripted([]).1.build().unwrap().sandbox().await.unwrap();
    assert_eq!(named, (found.kind() != process::SandboxKind::None).then(|| found.to_string()));
}

#[tokio::test]
async fn an_allowed_command_opens_nothing_else_and_a_wide_grant_answers_no_rule() {
    let site = Site::new();
    let rules = vec![
        Rule { action: RuleAction::Allow, tool: None, command: Some("touch *".into()), path: None },
        Rule { action: RuleAction::Ask, tool: None, command: None, path: Some("prod/*".into()) },
    ];
    let open = || {
        site.builder([])
            .1
            .permission(Permission::Ask)
            .policy(Policy { rules: rules.clone(), ..Policy::default() })
    };
    assert_eq!(fate(open(), "shell", json!({"command": "touch a"})).await, "runs");
    assert_eq!(
        fate(open(), "shell", json!({"command": "touch a", "write_paths": [".."]})).await,
        "asks"
    );
    assert_eq!(
        fate(open(), "write_file", json!({"path": "b", "content": "", "command": "touch a"})).await,
        "asks"
    );

    let conversation = open().build().unwrap().new_conversation();
    conversation.call_tool("write_file", &json!({"path": "b", "content": ""})).await.unwrap();
    conversation.decide("call_1", Decision::ApproveAlways).await.unwrap();
    assert_eq!(fate(open(), "write_file", json!({"path": "c", "content": ""})).await, "runs");
    assert_eq!(fate(open(), "write_file", json!({"path": "prod/c", "content": ""})).await, "asks");
}

#[tokio::test]
async fn a_key_that_the_user_pastes_is_neither_stored_nor_sent() {
    let key = "sk-pasted-0123456789";
    let (model, builder) = scripted([done()]);
    let keyed = ModelConfig { api_key: Some(key.into()), .."openai:unused".into() };
    let workbench = builder.model(keyed).build().unwrap();
    let run = workbench.conversation("c").run(format!("Why does KEY={key} fail?"));
    run.add_message(format!("Or is it {key}?")).unwrap();
    run.await.unwrap();
    let stored = json!(workbench.entries("c".into()).await.unwrap()).to_string();
    assert!(stored.contains("KEY=*** fail") && !stored.contains(key), "{stored}");
    assert_eq!(last_said(&model), "Or is it ***?");
}
