//! `wb run` and `wb resume`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use workbench_core::{
    Conversation, Decision, Error, ErrorKind, Fact, Image, Json, Message, Outcome, Result, Run,
    Status, workspace::text,
};

use crate::display::Display;
use crate::follow::{exit_code, follow};
use crate::settings::RunFlags;
use crate::{display, output, prompt};

#[derive(Args)]
pub struct RunArgs {
    /// The request. Piped input is added to it
    prompt: Vec<String>,
    /// Go on with this conversation, or start one of this name
    #[arg(long, short, value_name = "ID")]
    conversation: Option<String>,
    /// Attach a picture
    #[arg(long, value_name = "FILE")]
    image: Vec<PathBuf>,
    /// Make the answer match this JSON Schema
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
    /// Use this skill
    #[arg(long, value_name = "NAME")]
    skill: Option<String>,
    /// An argument for the skill
    #[arg(long = "arg", value_name = "NAME=VALUE", requires = "skill", value_parser = crate::skill::pair)]
    skill_arguments: Vec<(String, Json)>,
    #[command(flatten)]
    flags: RunFlags,
    /// Never prompt, and print one JSON event a line
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
pub struct ResumeArgs {
    /// The conversation
    id: String,
    /// Let the waiting call run
    #[arg(long, conflicts_with = "deny")]
    approve: bool,
    /// With --approve: also let calls like it run, in this conversation or always
    #[arg(long, requires = "approve", value_parser = ["conversation", "always"])]
    remember: Option<String>,
    /// Answer the waiting question
    #[arg(long, value_name = "TEXT", conflicts_with_all = ["approve", "deny"])]
    answer: Option<String>,
    /// Refuse the waiting call
    #[arg(long)]
    deny: bool,
    /// What the model is told about the refusal
    #[arg(long, requires = "deny")]
    reason: Option<String>,
    #[command(flatten)]
    flags: RunFlags,
    /// Never prompt, and print one JSON event a line
    #[arg(long)]
    json: bool,
}

pub async fn run(args: RunArgs) -> Result<ExitCode> {
    let start = || {
        let typed = Some(args.prompt.join(" ")).filter(|typed| !typed.is_empty() && typed != "-");
        let text = typed.into_iter().chain(prompt::piped()?).collect::<Vec<_>>().join("\n\n");
        let mut images = args.image.iter().map(Image::from_file);
        let message = images.try_fold(Message::user(text), |message, image| {
            Ok::<_, Error>(message.with_image(image?))
        })?;
        let (workbench, mut options) = args.flags.open()?;
        options.skill.clone_from(&args.skill);
        options.skill_arguments = (!args.skill_arguments.is_empty())
            .then(|| args.skill_arguments.iter().cloned().collect());
        options.output_schema = args.schema.as_deref().map(read_schema).transpose()?;
        let conversation = match &args.conversation {
            Some(id) => workbench.conversation(id),
            None => workbench.new_conversation(),
        };
        let conversation = conversation.with_options(options);
        Ok((conversation.run(message), conversation))
    };
    let display = Display::new(args.json).structured(args.schema.is_some());
    finish(start(), args.conversation.as_deref().unwrap_or_default(), display).await
}

pub async fn resume(args: ResumeArgs) -> Result<ExitCode> {
    let mut structured = false;
    let start = async {
        let (workbench, mut options) = args.flags.open()?;
        let entries = workbench.entries(args.id.clone()).await?;
        let stored = entries.into_iter().rev().find_map(|entry| match entry.fact {
            Fact::RunStarted { options, .. } | Fact::RunResumed { options } => Some(options),
            _ => None,
        });
        let stored = stored.unwrap_or_default();
        structured = stored.output_schema.is_some();
        if options.limits.is_some() {
            options.limits = args.flags.limits_over(stored.limits);
        }
        let conversation = workbench.conversation(&args.id).with_options(options);
        let last = workbench.outcome(args.id.clone()).await?;
        let decision = match (args.answer.clone(), args.remember.as_deref()) {
            (Some(text), _) => Decision::Answer { text },
            (_, Some("always")) => Decision::ApproveAlways,
            (_, Some(_)) => Decision::ApproveForConversation,
            _ if args.approve => Decision::Approve,
            _ if args.deny => Decision::Deny { reason: args.reason.clone() },
            _ => {
                if let Some(done) = last
                    .filter(|last| last.status == Status::Completed && !args.json && !structured)
                {
                    output::line(&done.text);
                }
                return Ok((conversation.resume(), conversation));
            }
        };
        let approval = last.and_then(|last| last.approval).ok_or_else(|| {
            Error::new(
                ErrorKind::InvalidInput,
                format!("nothing waits for approval in \"{}\"", args.id),
            )
        })?;
        Ok((conversation.decide(&approval.call.id, decision), conversation))
    };
    let started = start.await;
    finish(started, &args.id, Display::new(args.json).structured(structured)).await
}

/// With `--json`, a run that could not start still ends in an outcome.
async fn finish(
    started: Result<(Run, Conversation)>,
    id: &str,
    display: Display,
) -> Result<ExitCode> {
    let (run, conversation) = started.inspect_err(|error| {
        if display.json {
            display::json_outcome(&Outcome::failed(id, error));
        }
    })?;
    Ok(exit_code(follow(&conversation, run, display).await?.status))
}

fn read_schema(path: &std::path::Path) -> Result<Json> {
    let wrong = |problem: String| {
        Error::new(ErrorKind::InvalidInput, format!("{}: {problem}", path.display()))
    };
    let bytes = std::fs::read(path).map_err(|error| wrong(error.to_string()))?;
    let text = text::decode(&bytes).map(|(text, _)| text).unwrap_or_default();
    serde_json::from_str(&text).map_err(|error| wrong(format!("not JSON: {error}")))
}
