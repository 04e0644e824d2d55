//! `wb chat`: one conversation, turn by turn.

use std::process::ExitCode;

use clap::Args;
use rustyline::error::ReadlineError;
use workbench_core::Result;

use crate::display::Display;
use crate::follow::follow;
use crate::output::{FAINT, aside};
use crate::prompt;
use crate::settings::RunFlags;

const HELP: &str = "/new starts afresh, /undo and /redo take file changes back and forth, /resume goes on with a stopped run, /exit or Ctrl-D leaves. \
                    Ctrl-C stops a run.";

#[derive(Args)]
pub struct ChatArgs {
    /// Go on with this conversation, or start one of this name
    #[arg(long, short, value_name = "ID")]
    conversation: Option<String>,
    #[command(flatten)]
    flags: RunFlags,
}

pub async fn chat(args: ChatArgs) -> Result<ExitCode> {
    let (workbench, options) = args.flags.open()?;
    let named = args.conversation.map(|id| workbench.conversation(id));
    let mut conversation =
        named.unwrap_or_else(|| workbench.new_conversation()).with_options(options.clone());
    let mut editor = prompt::editor()?;
    aside(FAINT, HELP);
    loop {
        let line = match editor.readline("> ") {
            Ok(line) => line,
            Err(ReadlineError::Interrupted) => continue,
            Err(_) => return Ok(ExitCode::SUCCESS),
        };
        let run = match line.trim() {
            "" => continue,
            "/exit" | "/quit" => return Ok(ExitCode::SUCCESS),
            typed
                if typed.strip_prefix('/').is_some_and(|word| {
                    word.chars().all(char::is_alphabetic)
                        && !["undo", "redo", "new", "resume"].contains(&word)
                }) =>
            {
                aside(FAINT, HELP);
                continue;
            }
            "/new" => {
                conversation = workbench.new_conversation().with_options(options.clone());
                continue;
            }
            command @ ("/undo" | "/redo") => {
                let id = conversation.id().to_owned();
                match if command == "/undo" {
                    workbench.undo(id, None).await
                } else {
                    workbench.redo(id).await
                } {
                    Ok(report) => {
                        _ = crate::safety::report(&report, &format!("{}ne", &command[1..]), false)
                    }
                    Err(error) => crate::output::error(&error.message),
                }
                continue;
            }
            "/resume" => conversation.resume(),
            request => conversation.run(request),
        };
        follow(&conversation, run, Display::new(false)).await?;
    }
}
