//! What a log adds up to. Folding is pure, so a resumed run stands exactly where it stopped.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::edits::Edits;
use super::progress::Progress;
use crate::excerpt::one_line;
use crate::{
    Approval, Briefing, Decision, Ending, Entry, Fact, History, Message, NoteTopic, Outcome, Part,
    Plan, Role, RunOptions, Spending, Status, TaskItem, ToolCall, ToolResult, Usage,
};

#[derive(Debug, Default)]
pub(crate) struct State {
    /// The number of entries folded.
    pub len: u64,
    pub title: String,
    pub updated_at: u64,
    /// What the model sees. A batch's results enter it together, once all are there.
    pub history: History,
    /// What the user has said, each with its place in the history. Compaction goes by this.
    pub words: Vec<(usize, String)>,
    /// The briefings that the model can still see, the latest for each key.
    pub briefings: Vec<Briefing>,
    /// The calls of the last reply, until each has its result.
    pub batch: Vec<OpenCall>,
    /// Messages that came while a batch was open, and must follow its results.
    held: Vec<Message>,
    pub calls_made: u64,
    /// The provider's count of the last request's tokens, and our estimate of its history.
    pub counted: Option<(u64, u64)>,
    pub local_only: bool,
    pub tasks: Vec<TaskItem>,
    pub edits: Edits,
    /// With that of delegated runs.
    pub usage: Usage,
    /// Without.
    pub spending: Vec<Spending>,
    /// What each delegated conversation had spent when it last reported.
    delegated: BTreeMap<String, (u32, Usage)>,
    /// The latest run.
    pub run: Option<RunState>,
}

#[derive(Debug)]
pub(crate) struct OpenCall {
    pub call: ToolCall,
    /// The output cap ended the reply in this call.
    pub cut_short: bool,
    pub stage: Stage,
    /// What the running tool asked of a person, and the answers, in order.
    pub answers: Option<Arc<Vec<(Approval, Decision)>>>,
}

#[derive(Debug)]
pub(crate) enum Stage {
    Pending,
    Asked(Box<Approval>),
    Approved(Plan),
    Denied(Option<String>),
    Started {
        read_only: bool,
    },
    /// It has passed the gate, asked a person something, and has the answer.
    Answered,
    Done(ToolResult),
}

#[derive(Debug, Default)]
pub(crate) struct RunState {
    /// Its number in the conversation.
    pub number: u32,
    /// The user's words in it, after those of the run before that no model has replied to.
    pub asked: String,
    /// How much of `asked` has had a reply.
    answered: usize,
    pub options: RunOptions,
    pub skills: Vec<String>,
    /// The tools that its skills confine it to.
    pub allowed_tools: Option<Vec<String>>,
    /// It calls one tool for the host, and no model.
    pub direct: bool,
    pub ending: Option<Ending>,
    pub steps: u32,
    pub usage: Usage,
    /// The model that replied last.
    pub model: Option<String>,
    pub text: String,
    pub cut_short: bool,
    /// The answer was cut short, the run ended for that, and it was resumed.
    pub continuing: bool,
    pub set_tasks: bool,
    /// What counts against the limits, since the run began or was resumed.
    pub spent: Spent,
}

#[derive(Debug, Default)]
pub(crate) struct Spent {
    pub steps: u32,
    pub tokens: u64,
    pub cost: f64,
    notes: Vec<NoteTopic>,
    /// Repairs of the history since the last reply.
    pub compactions: u32,
    pub dropped_reasoning: bool,
    pub progress: Progress,
}

impl State {
    pub fn apply(&mut self, Entry { at, fact }: Entry) {
        self.len += 1;
        self.updated_at = at;
        match fact {
            Fact::RunStarted { mut message, briefings, options } => {
                self.start(&message, options, false);
                let said = briefings.iter().filter(|briefing| !briefing.text.is_empty());
                message.parts.extend(said.map(|briefing| Part::text(&briefing.text)));
                self.say(message);
                briefings.into_iter().for_each(|briefing| self.briefed(briefing));
            }
            Fact::ToolRequested { call, options } => {
                let message = Message::user(format!("Call {}.", call.name));
                self.start(&message, options, true);
                self.say(message);
                self.open_batch(
                    Message::new(Role::Assistant, vec![Part::ToolCall { call }]),
                    false,
                );
            }
            Fact::RunResumed { options } => {
                self.local_only |= options.local_only == Some(true);
                self.in_run(|run| run.resume(options));
            }
            Fact::MessageAdded { message } => {
                self.in_run(|run| run.asked += &format!("\n{}", message.text()));
                self.words.push((self.history.len(), message.text()));
                self.say(message);
            }
            Fact::Briefed { briefing } => self.briefed(briefing),
            Fact::Noted { topic, text } => {
                self.in_run(|run| run.spent.noted(topic));
                self.say(Message::user(text));
            }
            Fact::KeptLocal => self.local_only = true,
            Fact::Replied { message, model, cut_short, usage, .. } => {
                if !usage.estimated && usage.input_tokens > 0 {
                    self.counted = Some((usage.input_tokens, self.history.estimated_tokens()));
                }
                self.spend(&model, usage);
                self.in_run(|run| run.replied(&message, model, cut_short, at));
                self.open_batch(message, cut_short);
            }
            Fact::Consulted { model, usage } => self.spend(&model, usage),
            Fact::Delegated { conversation, steps, usage } => {
                let (earlier_steps, earlier) =
                    self.delegated.insert(conversation, (steps, usage)).unwrap_or_default();
                self.charge(usage.since(&earlier));
                let more = steps.saturating_sub(earlier_steps);
                self.in_run(|run| run.spent.steps = run.spent.steps.saturating_add(more));
            }
            Fact::ApprovalRequested { approval } => {
                if let Some(open) = self.open_call(&approval.call.id) {
                    open.stage = Stage::Asked(Box::new(approval));
                }
            }
            Fact::ApprovalAnswered { call_id, decision } => {
                self.open_call(&call_id)
                    .into_iter()
                    .for_each(|open| open.answered(decision.clone()));
            }
            Fact::CallStarted { call_id, read_only, .. } => {
                self.open_call(&call_id)
                    .into_iter()
                    .for_each(|open| open.stage = Stage::Started { read_only });
            }
            Fact::CallFinished { result } => self.finish_call(result),
            Fact::TasksSet { tasks } => {
                self.in_run(|run| run.set_tasks = true);
                self.tasks = tasks;
            }
            Fact::Changed { call_id, changes, made_at } => {
                if let Some(run) = &self.run {
                    self.edits.add(run, call_id, changes, made_at.unwrap_or(at));
                }
            }
            Fact::Undone { edits, left, changes } => self.edits.undone(edits, changes, left),
            Fact::Redone { .. } => self.edits.redone(),
            Fact::Compacted { messages, summary } => self.compacted(messages as usize, summary),
            Fact::ReasoningDropped => {
                self.in_run(|run| run.spent.dropped_reasoning = true);
                self.history = self.history.iter().map(without_reasoning).collect();
            }
            Fact::RunEnded { ending } => self.in_run(|run| run.ending = Some(ending)),
        }
    }

    /// The call that waits for a person.
    pub fn approval(&self) -> Option<&Approval> {
        match &self.batch.iter().find(|open| !matches!(open.stage, Stage::Done(_)))?.stage {
            Stage::Asked(approval) => Some(approval),
            _ => None,
        }
    }

    /// None while the run goes on, or if its process died.
    pub fn status(&self) -> Option<Status> {
        let ended = self.run.as_ref()?.ending.as_ref().map(|ending| ending.status);
        ended.or(self.approval().map(|_| Status::AwaitingApproval))
    }

    /// The latest run's outcome, if it has ended or waits.
    pub fn outcome(&self, id: &str) -> Option<Outcome> {
        let (status, run) = (self.status()?, self.run.as_ref()?);
        let ending = run.ending.clone().unwrap_or(Ending::new(status));
        Some(Outcome {
            text: ending.summary.clone().unwrap_or_else(|| run.text.clone()),
            files: self.edits.files_of(run.number),
            tasks: self.tasks.clone(),
            approval: self.approval().cloned(),
            steps: run.steps,
            usage: run.usage,
            ..Outcome::of(id, ending)
        })
    }

    /// The model replies of the latest run, and of all that the conversation delegated to.
    pub fn steps_with_experts(&self) -> u32 {
        self.run
            .iter()
            .map(|run| run.steps)
            .chain(self.delegated.values().map(|(steps, _)| *steps))
            .fold(0, u32::saturating_add)
    }

    fn start(&mut self, message: &Message, options: RunOptions, direct: bool) {
        let asked = message.text();
        if self.run.is_none() {
            self.title = one_line(&asked, 60);
        }
        self.local_only |= options.local_only == Some(true);
        self.briefings.retain(|briefing| briefing.key != super::output::KEY);
        self.words.push((self.history.len(), asked.clone()));
        // Words that a rule would keep local still count if their own run ended before it was asked.
        let unanswered = self
            .run
            .as_ref()
            .filter(|run| !run.direct)
            .map_or("", |run| &run.asked[run.answered..]);
        let asked = if unanswered.is_empty() { asked } else { format!("{unanswered}\n{asked}") };
        let number = self.run.as_ref().map_or(1, |run| run.number + 1);
        self.run = Some(RunState { number, asked, options, direct, ..RunState::default() });
    }

    fn briefed(&mut self, briefing: Briefing) {
        self.in_run(|run| {
            run.skills.extend(briefing.skill.clone().filter(|skill| !run.skills.contains(skill)));
            // Two skills in use need the tools of both.
            if let Some(tools) = &briefing.tools {
                run.allowed_tools.get_or_insert_default().extend(tools.iter().cloned());
            }
        });
        if !briefing.text.is_empty() {
            self.briefings.retain(|earlier| earlier.key != briefing.key);
            self.briefings.push(briefing);
        }
    }

    fn spend(&mut self, model: &str, usage: Usage) {
        let skill = self.run.as_ref().and_then(|run| run.skills.last());
        Spending::add(&mut self.spending, self.updated_at, model, skill, usage);
        self.charge(usage);
    }

    fn charge(&mut self, usage: Usage) {
        self.usage += usage;
        self.in_run(|run| {
            run.usage += usage;
            run.spent.tokens = run.spent.tokens.saturating_add(usage.total_tokens());
            run.spent.cost += usage.cost.unwrap_or_default();
        });
    }

    fn compacted(&mut self, messages: usize, summary: String) {
        self.in_run(|run| run.spent.compactions += 1);
        let kept = self.history.iter().skip(messages).map(without_reasoning);
        self.history = std::iter::once(Message::user(summary).into()).chain(kept).collect();
        self.words.iter_mut().for_each(|(at, _)| *at = (*at + 1).saturating_sub(messages));
        self.briefings.retain(|briefing| briefing.keep);
    }

    fn in_run(&mut self, change: impl FnOnce(&mut RunState)) {
        if let Some(run) = &mut self.run {
            change(run);
        }
    }

    fn say(&mut self, mut message: Message) {
        message.parts.shrink_to_fit();
        match self.batch.is_empty() {
            true => self.history.push(message),
            false => self.held.push(message),
        }
    }

    fn open_batch(&mut self, message: Message, cut_short: bool) {
        let open = |call: &ToolCall| OpenCall {
            call: call.clone(),
            cut_short: false,
            stage: Stage::Pending,
            answers: None,
        };
        self.batch = message.calls().map(open).collect();
        if let Some(last) = self.batch.last_mut() {
            last.cut_short = cut_short;
        }
        self.calls_made += self.batch.len() as u64;
        self.history.push(message);
    }

    /// The open call with this id, or the one that delegated the call with this id.
    fn open_call(&mut self, call_id: &str) -> Option<&mut OpenCall> {
        self.batch.iter_mut().find(|open| Some(&*open.call.id) == call_id.split('/').next())
    }

    fn finish_call(&mut self, result: ToolResult) {
        if let Some(run) = self.run.as_mut().filter(|run| run.direct) {
            run.text.clone_from(&result.text);
        }
        let Some(open) = self.open_call(&result.call_id) else { return };
        open.stage = Stage::Done(result);
        if !self.batch.iter().all(|open| matches!(open.stage, Stage::Done(_))) {
            return;
        }
        if let Some(run) = &mut self.run {
            run.spent.progress.batch_done(&self.batch, self.updated_at);
        }
        let mut parts = Vec::with_capacity(self.batch.len());
        parts.extend(std::mem::take(&mut self.batch).into_iter().filter_map(
            |open| match open.stage {
                Stage::Done(result) => Some(Part::ToolResult { result }),
                _ => None,
            },
        ));
        self.history.push(Message::new(Role::Tool, parts));
        self.held.drain(..).for_each(|message| self.history.push(message));
    }
}

impl OpenCall {
    fn answered(&mut self, decision: Decision) {
        self.stage = match (std::mem::replace(&mut self.stage, Stage::Pending), decision) {
            (Stage::Asked(asked), decision)
                if asked.question.is_some() || asked.call.id != self.call.id =>
            {
                Arc::make_mut(self.answers.get_or_insert_default()).push((*asked, decision));
                Stage::Answered
            }
            (Stage::Asked(_), Decision::Deny { reason }) => Stage::Denied(reason),
            (Stage::Asked(_), Decision::Answer { text }) => Stage::Denied(Some(text)),
            (Stage::Asked(approval), _) => Stage::Approved(approval.plan),
            (stage, _) => stage,
        };
    }
}

impl RunState {
    fn resume(&mut self, options: RunOptions) {
        self.options = options;
        if self.ending.take().is_some() {
            (self.spent, self.continuing) = (Spent::default(), self.cut_short);
        }
    }

    fn replied(&mut self, message: &Message, model: String, cut_short: bool, at: u64) {
        self.answered = self.asked.len();
        self.steps += 1;
        self.spent.steps = self.spent.steps.saturating_add(1);
        (self.spent.compactions, self.spent.dropped_reasoning) = (0, false);
        self.spent.progress.batch_began(at);
        if !std::mem::take(&mut self.continuing) {
            self.text.clear();
        }
        self.text += &message.text();
        self.model = Some(model);
        self.cut_short = cut_short && message.calls().next().is_none();
    }
}

impl Spent {
    /// How often the model has had a note on this.
    pub fn notes_on(&self, topic: NoteTopic) -> usize {
        self.notes.iter().filter(|noted| **noted == topic).count()
    }

    fn noted(&mut self, topic: NoteTopic) {
        self.notes.push(topic);
        self.progress.noted(topic);
    }
}

/// A signature covers everything before it, so none holds once the history has been edited.
fn without_reasoning(message: &Arc<Message>) -> Arc<Message> {
    if message.role != Role::Assistant {
        return message.clone();
    }
    let parts = message.parts.iter().filter(|part| !matches!(part, Part::Reasoning { .. }));
    Message::new(message.role, parts.cloned().collect()).into()
}
