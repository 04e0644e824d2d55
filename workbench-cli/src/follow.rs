//! Follows a run to its end: shows it, stops it on Ctrl-C, and asks for approvals.

use std::process::ExitCode;

use workbench_core::{Conversation, Error, ErrorKind, Event, Outcome, Result, Run, Status};

use crate::display::Display;
use crate::prompt;

const INTERRUPTED: u8 = 130;

/// Follows `run`, and the runs that a person's approvals start after it.
pub async fn follow(
    conversation: &Conversation,
    mut run: Run,
    mut display: Display,
) -> Result<Outcome> {
    loop {
        let outcome = watch(&run, |event| display.show(event)).await?;
        let asked = outcome.approval.as_ref().filter(|_| !display.json);
        match asked.and_then(|approval| Some((approval, prompt::decision(approval)?))) {
            Some((approval, decision)) => run = conversation.decide(&approval.call.id, decision),
            None => {
                display.close(&outcome);
                return Ok(outcome);
            }
        }
    }
}

/// Passes each event to `show`. A first Ctrl-C stops the run cleanly, and a second ends the
/// process, which leaves the run to be resumed.
pub async fn watch(run: &Run, mut show: impl FnMut(&Event)) -> Result<Outcome> {
    let mut stopping = std::pin::pin!(async {
        stop_signal().await;
        run.cancel();
        stop_signal().await;
    });
    loop {
        let event = tokio::select! {
            biased;
            () = &mut stopping => std::process::exit(INTERRUPTED.into()),
            event = run.next() => event,
        };
        let event =
            event.ok_or_else(|| Error::new(ErrorKind::Internal, "the run has no outcome"))?;
        show(&event);
        if let Event::Finished { outcome } = event {
            return Ok(outcome);
        }
    }
}

pub fn exit_code(status: Status) -> ExitCode {
    ExitCode::from(match status {
        Status::Completed => 0,
        Status::Failed => 1,
        Status::AwaitingApproval => 3,
        Status::LimitReached => 4,
        Status::Cancelled => INTERRUPTED,
    })
}

pub async fn stop_signal() {
    let terminated = async {
        #[cfg(unix)]
        if let Ok(mut signal) =
            tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())
        {
            signal.recv().await;
            return;
        }
        std::future::pending().await
    };
    tokio::select! {
        Ok(()) = tokio::signal::ctrl_c() => {}
        () = terminated => {}
    }
}
