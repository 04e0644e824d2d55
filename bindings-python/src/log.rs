//! Keeps core's `tracing` events until Python fetches them for `logging`.

use std::fmt::{Debug, Write};
use std::sync::{Mutex, Weak};

use tracing::field::Field;
use tracing::{Event, Level, Metadata, Subscriber, span};

use crate::lock;
use crate::port::{Letter, Mailbox};

/// Further lines are dropped while Python fetches none.
const MAX_LINES: usize = 1000;

/// A level as `logging` numbers them, and the text.
pub type Line = (u8, String);

#[derive(Default)]
pub struct Log {
    lines: Mutex<Vec<Line>>,
    /// The event loop that last waited for something, which is woken to fetch new lines.
    pub reader: Mutex<Weak<Mailbox>>,
}

impl Log {
    pub fn take(&self) -> Vec<Line> {
        std::mem::take(&mut lock(&self.lines))
    }
}

impl Subscriber for Log {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        let least =
            if metadata.target().starts_with("workbench") { Level::DEBUG } else { Level::WARN };
        metadata.is_event() && *metadata.level() <= least
    }

    fn event(&self, event: &Event<'_>) {
        let mut text = String::new();
        event.record(&mut |field: &Field, value: &dyn Debug| {
            let _ = match field.name() {
                "message" => write!(text, "{value:?}"),
                name => write!(text, " {name}={value:?}"),
            };
        });
        let level = match *event.metadata().level() {
            Level::ERROR => 40,
            Level::WARN => 30,
            Level::INFO => 20,
            _ => 10,
        };
        let mut lines = lock(&self.lines);
        if lines.len() < MAX_LINES {
            lines.push((level, text));
        }
        drop(lines);
        let reader = lock(&self.reader).upgrade();
        reader.inspect(|reader| reader.post(Letter::Logged));
    }

    fn new_span(&self, _: &span::Attributes<'_>) -> span::Id {
        span::Id::from_u64(1)
    }

    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}

    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}

    fn enter(&self, _: &span::Id) {}

    fn exit(&self, _: &span::Id) {}
}
