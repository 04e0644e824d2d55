//! Faults that all formats meet in the same code, played as Chat Completions.

use workbench_core::*;
use workbench_tests::{Answer, End, ModelServer};

use super::{Bench, PNG};
use crate::fixtures::events;

fn half() -> Answer {
    Answer::events([json!({"choices": [{"delta": {"content": "The total is"}}]})])
}

fn refusal(status: u16, message: &str) -> Answer {
    Answer::status(status, json!({"error": {"message": message}}))
}

#[tokio::test]
async fn passing_faults_are_retried_and_their_text_is_discarded() {
    let faults = [
        half(),
        half().ending(End::Dropped),
        half().ending(End::Stalled),
        Answer::chat([json!({"content": "The"})], "network_error"),
        Answer::events([json!({"error": {"message": "overloaded", "code": 503}})]),
        Answer::status(502, "<html>Bad Gateway</html>"),
        Answer { headers: "retry-after: 0\r\n".into(), ..refusal(429, "slow down") },
    ];
    let mut checks = tokio::task::JoinSet::new();
    for fault in faults {
        let bench = Bench::new(
            ModelConfig { timeout: Some(3.0), .."m".into() },
            [fault, Answer::text("42")],
        );
        checks.spawn(async move { assert_eq!(bench.shown().await, "42") });
    }
    checks.join_all().await;
}

#[tokio::test]
async fn lasting_faults_fail_at_once_in_one_line_without_the_key() {
    let wait_an_hour =
        Answer { headers: "retry-after: 3600\r\n".into(), ..refusal(429, "daily cap") };
    let faults = [
        (
            refusal(401, "bad key\nsk-very-secret"),
            ErrorKind::Auth,
            "bad key *** (check the API key)",
        ),
        (refusal(429, "余额不足，请充值"), ErrorKind::Billing, "余额不足"),
        (refusal(404, "no model m"), ErrorKind::ModelNotFound, "no model m"),
        (Answer::status(200, "<html>Welcome</html>"), ErrorKind::ModelNotFound, "base_url"),
        (
            Answer::status(
                200,
                json!({"base_resp": {"status_code": 1008, "status_msg": "none left"}}),
            ),
            ErrorKind::Billing,
            "none left",
        ),
        (Answer::chat([], "sensitive"), ErrorKind::Filtered, "sensitive"),
        (wait_an_hour, ErrorKind::RateLimited, "daily cap"),
    ];
    for (fault, kind, words) in faults {
        let bench = Bench::new(
            ModelConfig { api_key: Some("sk-very-secret".into()), .."m".into() },
            [fault],
        );
        let error = bench.go().await.unwrap_err();
        assert!(
            error.kind == kind && error.message.contains(words) && !error.message.contains('\n'),
            "{error}"
        );
        assert_eq!(bench.server.requests().len(), 1);
        assert!(bench.server.requests()[0].head.contains("authorization: bearer sk-very-secret"));
    }
}

#[tokio::test]
async fn an_event_that_cannot_be_read_is_shown_up_to_its_fault() {
    let event = json!({"padding": "填".repeat(300), "choices": 5, "more": "x".repeat(300)});
    let once = ModelConfig { retries: Some(0), .."m".into() };
    let error = Bench::new(once, [Answer::events([event])]).go().await.unwrap_err();
    assert!(error.message.contains(r#""choices":5"#) && error.message.len() < 500, "{error}");
}

#[tokio::test]
async fn a_model_is_added_by_its_address_and_a_local_one_is_not_started_unasked() {
    let server = workbench_tests::ModelServer::start([Answer::text("Hello.")]);
    let workbench = Workbench::builder().model_at("m", &server.url).build().unwrap();
    assert_eq!(workbench.run("go").await.unwrap().text, "Hello.");
    let local = RunOptions { model: Some("local".into()), ..RunOptions::default() };
    let error = workbench.new_conversation().with_options(local).run("go").await.unwrap_err();
    assert!(error.message.contains("add it with `Builder::model`"), "{error}");
}

#[tokio::test]
async fn a_wrong_setting_is_named() {
    let problem = |model: ModelConfig| async move {
        let built = Workbench::builder().model(model).build();
        async { built?.run("go").await }.await.unwrap_err().message
    };
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let nobody = ModelConfig {
        retries: Some(0),
        ..ModelConfig::compatible("m", format!("http://{closed}"))
    };
    assert!(problem(nobody.clone()).await.contains("cannot connect"));
    let unset = ModelConfig { api_key: Some("${WORKBENCH_UNSET}".into()), ..nobody };
    assert!(problem(unset).await.contains("WORKBENCH_UNSET is not set"));
    assert!(problem("opnai:x".into()).await.contains("unknown provider \"opnai\""));
    assert!(problem(ModelConfig::compatible("m", "localhost:80")).await.contains("http://"));
}

#[tokio::test]
async fn a_refused_cap_is_renamed_for_good_or_lowered_for_once() {
    let answers = [
        refusal(400, "'max_tokens' is not supported. Use 'max_completion_tokens'."),
        refusal(
            400,
            "maximum context length is 8192 tokens (20 in the messages, 8190 in the completion)",
        ),
        Answer::text("ok"),
        Answer::text("ok"),
    ];
    let bench = Bench::new(ModelConfig { max_output_tokens: Some(8190), .."m".into() }, answers);
    bench.go().await.unwrap();
    bench.go().await.unwrap();
    let caps = [1, 2, 3].map(|request| bench.sent(request)["max_completion_tokens"].clone());
    assert_eq!((caps, bench.sent(3).get("max_tokens")), ([8190, 2047, 8190].map(Json::from), None));
}

#[tokio::test]
async fn an_overflow_shortens_the_history_a_bounded_number_of_times() {
    let mut answers: Vec<_> = (0..6)
        .map(|n| Answer::call("lookup", json!({"key": format!("{n} ").repeat(900)})))
        .collect();
    answers.extend([refusal(400, "prompt is too long"), Answer::text("ok")]);
    answers.extend(vec![refusal(400, "prompt is too long"); 20]);
    let bench = Bench::new("m", answers);
    bench.conversation.run("find the 报价").await.unwrap();
    let requests = bench.server.requests();
    assert!(
        requests[7].body.len() < requests[6].body.len() * 2 / 3
            && requests[7].body.contains("find the 报价")
    );
    assert_eq!(bench.go().await.unwrap_err().kind, ErrorKind::ContextOverflow);
    assert!(bench.server.requests().len() <= 8 + 5);
}

#[tokio::test]
async fn a_prompt_that_the_server_cut_in_silence_is_reported() {
    let bench = Bench::new("ollama:m", [Answer::text("ok")]);
    let events = events(&bench.conversation.run("many words ".repeat(4000))).await;
    assert!(
        events.iter().any(
            |e| matches!(e, Event::Warning { text } if text.contains("OLLAMA_CONTEXT_LENGTH"))
        )
    );
}

#[tokio::test]
async fn refused_pictures_are_left_out_of_that_conversation_alone() {
    let refusals = [
        refusal(400, "unknown variant `image_url`, expected `text`"),
        refusal(404, "No endpoints found that support image input"),
        refusal(500, "image input is not supported - hint: you may need to provide the mmproj"),
    ];
    for refused in refusals {
        let server = ModelServer::start([vec![refused], vec![Answer::text("ok"); 3]].concat());
        let workbench =
            Workbench::builder().model(ModelConfig::compatible("m", &server.url)).build().unwrap();
        let message = Message::user("what?").with_image(Image::from_bytes(PNG).unwrap());
        let conversation = workbench.new_conversation();
        let events = events(&conversation.run(message.clone())).await;
        assert!(
            events
                .iter()
                .any(|e| matches!(e, Event::Warning { text } if text.contains("pictures")))
        );
        conversation.run("and now?").await.unwrap();
        workbench.run(message).await.unwrap();
        let shown = server.requests().into_iter().map(|request| request.body.contains("base64"));
        assert_eq!(Vec::from_iter(shown), [true, false, false, true]);
    }
}

#[tokio::test]
async fn a_requests_own_temperature_and_cap_are_repaired_too() {
    let server = ModelServer::start([
        refusal(400, "Use 'max_completion_tokens' instead of 'max_tokens'."),
        refusal(400, "`temperature` is deprecated for this model."),
        Answer::text("ok"),
    ]);
    let tuning =
        Tuning { temperature: Some(0.2), max_output_tokens: Some(50), ..Tuning::default() };
    let request = ModelRequest {
        history: [Message::user("go")].into_iter().collect(),
        tuning: Some(tuning.into()),
        ..ModelRequest::default()
    };
    let model = providers::connect(&ModelConfig::compatible("m", &server.url)).unwrap();
    model.generate(request, ModelContext::default()).await.unwrap();
    let sent = server.requests()[2].json();
    assert_eq!((sent.get("temperature"), &sent["max_completion_tokens"]), (None, &json!(50)));
}
