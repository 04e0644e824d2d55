//! `bench-driver [--sqlite] BASE_URL CONVERSATIONS PROMPT`: runs concurrent conversations with one
//! tool against a scripted server, and prints how many calls and characters it saw.

use std::error::Error;
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use tokio::task::JoinSet;
use workbench_core::stores::SqliteStore;
use workbench_core::{Event, Limits, Status, Workbench, tool};

static TOOL_CALLS: AtomicUsize = AtomicUsize::new(0);

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Lookup {
    key: String,
}

/// Returns the number of text characters streamed and not discarded.
async fn converse(
    workbench: Workbench,
    prompt: String,
) -> Result<usize, Box<dyn Error + Send + Sync>> {
    let run = workbench.run(prompt);
    let (mut kept, mut partial) = (0, 0);
    while let Some(event) = run.next().await {
        match event {
            Event::Text { text } => partial += text.chars().count(),
            Event::Discard { .. } => partial = 0,
            Event::Replied { .. } => kept += std::mem::take(&mut partial),
            _ => {}
        }
    }
    match run.wait().await?.status {
        Status::Completed => Ok(kept),
        other => Err(format!("the run ended as {other}").into()),
    }
}

async fn measure(mut args: Vec<String>) -> Result<(), Box<dyn Error + Send + Sync>> {
    let durable = args.first().is_some_and(|first| first == "--sqlite");
    let home = durable.then(tempfile::tempdir).transpose()?;
    args.drain(..usize::from(durable));
    let [base_url, conversations, prompt] = &args[..] else {
        return Err("usage: bench-driver [--sqlite] BASE_URL CONVERSATIONS PROMPT".into());
    };
    let lookup = tool("lookup", "Look up a key.", |Lookup { key }| async move {
        TOOL_CALLS.fetch_add(1, Relaxed);
        let padding = ".".repeat(1024_usize.saturating_sub(key.chars().count()));
        Ok(key + &padding)
    });
    let mut builder = Workbench::builder()
        .model_at("bench", base_url)
        .tool(lookup)
        .limits(Limits { steps: 100_000, ..Limits::default() });
    if let Some(home) = &home {
        builder = builder.store(SqliteStore::open(home.path().join("bench.db"))?);
    }
    let workbench = builder.build()?;

    let mut tasks = JoinSet::new();
    for _ in 0..conversations.parse::<usize>()? {
        tasks.spawn(converse(workbench.clone(), prompt.clone()));
    }
    let mut text_chars = 0;
    while let Some(joined) = tasks.join_next().await {
        text_chars += joined??;
    }
    println!(r#"{{"tool_calls": {}, "text_chars": {text_chars}}}"#, TOOL_CALLS.load(Relaxed));
    Ok(())
}

#[tokio::main]
async fn main() -> ExitCode {
    let measured = measure(std::env::args().skip(1).collect()).await;
    measured.map_or_else(
        |error| {
            eprintln!("{error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
