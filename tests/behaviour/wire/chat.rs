use workbench_core::*;
use workbench_tests::{Answer, ModelServer};

use super::{Bench, PNG};
use crate::fixtures::Seen;

fn lookup(key: &str) -> Answer {
    Answer::call("lookup", json!({"key": key}))
}

fn fragment(fields: Json) -> Json {
    json!({"tool_calls": [fields]})
}

#[tokio::test]
async fn a_reused_id_goes_back_once_and_requests_only_grow() {
    let bench =
        Bench::new("m", [lookup("上海仓"), lookup("b"), Answer::text("好"), Answer::text("再见")]);
    bench.go().await.unwrap();
    bench.go().await.unwrap();
    assert_eq!(bench.seen.keys(), ["上海仓", "b"]);
    let messages = &bench.sent(2)["messages"];
    assert_eq!(messages[3]["tool_call_id"], "x");
    assert_eq!(messages[4]["tool_calls"][0]["id"], messages[5]["tool_call_id"]);
    assert_ne!(messages[5]["tool_call_id"], "x");
    bench.assert_requests_only_grow("stream_options");
}

#[tokio::test]
async fn a_history_that_grows_long_is_sent_whole_each_time() {
    let calls = (600..606).map(|n| Answer::call("lookup", json!({"key": "长".repeat(n)})));
    let bench = Bench::new("m", calls.chain([Answer::text("ok")]));
    bench.go().await.unwrap();
    bench.assert_requests_only_grow("stream_options");
    for request in 0..7 {
        assert_eq!(bench.sent(request)["messages"].as_array().unwrap().len(), 2 + 2 * request);
    }
}

#[tokio::test]
async fn reasoning_and_signatures_go_back_as_they_came() {
    let signature = json!({"google": {"thought_signature": "c2ln"}});
    let function = json!({"name": "lookup", "arguments": {"key": "a"}});
    let detail = |text: &str, signature: Json| json!({"type": "reasoning.text", "index": 0, "text": text, "signature": signature});
    let plain = [
        json!({"reasoning": "hm", "reasoning_content": ""}),
        fragment(json!({"function": function})),
        fragment(json!({"extra_content": signature})),
    ];
    let detailed = [
        json!({"reasoning_details": [detail("a", Json::Null)]}),
        json!({"reasoning_details": [detail("b", "s".into())]}),
        fragment(json!({"function": function})),
    ];
    let bench = Bench::new(
        "m",
        [Answer::chat(plain, "stop"), Answer::chat(detailed, "stop"), Answer::text("ok")],
    );
    bench.go().await.unwrap();
    let messages = &bench.sent(2)["messages"];
    assert_eq!(
        (&messages[2]["reasoning"], messages[2].get("reasoning_content")),
        (&json!("hm"), None)
    );
    assert_eq!(messages[2]["tool_calls"][0]["extra_content"], signature);
    assert_eq!(messages[2]["tool_calls"][0]["function"]["arguments"], r#"{"key":"a"}"#);
    assert_eq!(messages[4]["reasoning_details"], json!([detail("ab", "s".into())]));
}

#[tokio::test]
async fn another_models_turns_are_made_valid_for_each_provider() {
    let thought = [
        json!({"reasoning_content": "mine"}),
        fragment(
            json!({"id": "f:0", "function": {"name": "lookup", "arguments": "{\"key\":\"a\"}"}}),
        ),
    ];
    let mut answers = vec![Answer::chat(thought, "tool_calls")];
    answers.extend(vec![Answer::text("ok"); 6]);
    let server = ModelServer::start(answers);
    let names = ["first", "kimi:k", "gemini:g", "doubao:d", "mistral:m", "deepseek:d"];
    let builder = names.iter().fold(Workbench::builder(), |builder, name| {
        builder.model(ModelConfig::compatible(*name, &server.url))
    });
    let workbench = builder.tool(Seen::default().tool("lookup")).build().unwrap();
    for name in names {
        let options = RunOptions { model: Some(name.into()), ..Default::default() };
        workbench.conversation("c").with_options(options).run("go").await.unwrap();
    }
    let turn = |request: usize| server.requests()[request].json()["messages"][1].clone();
    assert_eq!([&turn(2)["reasoning_content"], &turn(6)["reasoning_content"]], [" "; 2]);
    assert_eq!(
        turn(3)["tool_calls"][0]["extra_content"]["google"]["thought_signature"],
        "skip_thought_signature_validator"
    );
    assert_eq!(turn(4)["content"], " ");
    assert_eq!(turn(5)["tool_calls"][0]["id"], "c00000000");
    assert!(server.requests()[2..].iter().all(|request| !request.body.contains("mine")));
}

#[tokio::test]
async fn cut_arguments_are_not_run_and_go_back_as_an_empty_object() {
    let half = fragment(
        json!({"id": "x", "function": {"name": "lookup", "arguments": "{\"key\": \"wro"}}),
    );
    let bench = Bench::new("m", [Answer::chat([half], "tool_calls"), Answer::text("ok")]);
    bench.go().await.unwrap();
    assert!(bench.seen.keys().is_empty());
    assert_eq!(bench.sent(1)["messages"][2]["tool_calls"][0]["function"]["arguments"], "{}");
}

#[tokio::test]
async fn usage_is_read_wherever_it_stands_and_priced() {
    let usage = json!({"prompt_tokens": 1000, "completion_tokens": 100, "cached_tokens": 800});
    let chunks = [
        json!({"id": "", "choices": []}),
        json!({"choices": [{"delta": {"content": "hi"}, "finish_reason": ""}]}),
        json!({"choices": [{"finish_reason": "stop", "usage": usage}], "usage": null}),
    ];
    let prices = Some(Prices { input: 10.0, output: 20.0, cached: Some(1.0), cache_write: None });
    let bench = Bench::new(ModelConfig { prices, .."m".into() }, [Answer::events(chunks)]);
    let wanted = Usage {
        input_tokens: 1000,
        output_tokens: 100,
        cached_tokens: 800,
        cost: Some(0.0048),
        ..Usage::default()
    };
    assert_eq!(bench.go().await.unwrap().usage, wanted);
}

#[tokio::test]
async fn a_tool_with_an_odd_name_is_renamed_only_on_the_wire() {
    let (probe, seen) = (ModelServer::start([Answer::text("ok")]), Seen::default());
    let on = |server: &ModelServer| {
        Workbench::builder()
            .model(ModelConfig::compatible("m", &server.url))
            .tool(seen.tool("库存.查询"))
            .build()
            .unwrap()
    };
    on(&probe).run("go").await.unwrap();
    let name =
        probe.requests()[0].json()["tools"][0]["function"]["name"].as_str().unwrap().to_owned();
    assert!(name.is_ascii() && !name.contains('.'));
    on(&ModelServer::start([Answer::call(&name, json!({"key": "a"})), Answer::text("ok")]))
        .run("go")
        .await
        .unwrap();
    assert_eq!(seen.keys(), ["a"]);
}

#[tokio::test]
async fn an_image_goes_as_a_data_url_and_a_whole_json_answer_is_read() {
    let whole = json!({"choices": [{"message": {"content": "a cat"}, "finish_reason": "stop"}]});
    let bench = Bench::new("m", [Answer::status(200, format!("{whole:#}"))]);
    let message = Message::user("what?").with_image(Image::from_bytes(PNG).unwrap());
    assert_eq!(bench.conversation.run(message).await.unwrap().text, "a cat");
    let url = bench.sent(0)["messages"][1]["content"][1]["image_url"]["url"].clone();
    assert!(url.as_str().unwrap().starts_with("data:image/png;base64,iVBOR"));
    assert_eq!(Image::from_bytes(b"text").unwrap_err().kind, ErrorKind::InvalidInput);
}

#[tokio::test]
async fn geminis_reasoning_is_counted_and_its_finish_reasons_are_no_success() {
    let usage = json!({"prompt_tokens": 20, "completion_tokens": 5, "total_tokens": 425});
    let choice = json!({"delta": {"content": "hi"}, "finish_reason": "stop"});
    let answers = [
        Answer::chat([], "function_call_filter: MALFORMED_FUNCTION_CALL"),
        Answer::events([json!({"choices": [choice], "usage": usage})]),
        Answer::chat([], "content_filter: PROHIBITED_CONTENT"),
    ];
    let bench = Bench::new("gemini:g", answers);
    let outcome = bench.go().await.unwrap();
    assert_eq!((outcome.text.as_str(), outcome.usage.output_tokens), ("hi", 405));
    assert_eq!(bench.go().await.unwrap_err().kind, ErrorKind::Filtered);
}
